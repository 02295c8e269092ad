// Walking a block. The page holds the whole farm, so every step works with no signal.

import { timeOfShot } from "./camera.js";
import { add, bytesOf, drop, outbox, replace, send, waiting } from "./outbox.js";

const POLL_MS = 2500;

const page = document.getElementById("walk");
const part = (name) => document.getElementById(`walk-${name}`);
const line = (name) => part(`${name}-line`).content.firstElementChild.cloneNode(true);
const walk = JSON.parse(part("data").textContent);
const say = (name, values) => walk.text[name].replace(/%\((\w+)\)s/g, (_, key) => values[key]);
const farmDay = (moment) => new Intl.DateTimeFormat("sv", { timeZone: walk.zone }).format(moment);
const allBlocksHeading = part("heading").textContent;

// A page from the cache may know less than this phone has heard since. Each answer has the site's time.
const HEARD = `bluecast-walk-${walk.farm}`;
const heard = JSON.parse(localStorage.getItem(HEARD));
let state = heard?.at > walk.state.at ? heard : walk.state;
let block, row;
let unsent = [];

const proposed = (of) => of.rows.filter(({ reason }) => reason);
const isDone = (each) => tally(each, "photos") >= walk.photos_per_row;

/** Today's photos or counts of a row: those that the site has, and those still on the phone. */
function tally({ id }, kind) {
  const today = farmDay(Date.now());
  const here = unsent.filter((item) => item.kind === kind && item.fields.row === id && !item.refusal);
  // A page that was opened from the cache may be days old.
  const there = state.day === today ? (state[kind][id] ?? 0) : 0;
  return there + here.filter(({ addedAt }) => farmDay(addedAt) === today).length;
}

function complain(sentence) {
  part("problem").hidden = !sentence;
  part("problem").lastElementChild.textContent = sentence ?? "";
}

// Where the scout is

function go(toBlock, toRow) {
  const entering = Boolean(toBlock) !== Boolean(block);
  stand(toBlock, toRow);
  complain();
  // In the address, because a phone short of memory reloads the tab when its camera closes.
  const query = new URLSearchParams({ ...(block && { block: block.name }), ...(row && { row: row.name }) });
  history[entering ? "pushState" : "replaceState"](null, "", block ? `?${query}` : location.pathname);
  scrollTo(0, 0);
}

function stand(toBlock, toRow) {
  if (toBlock !== block) {
    part("row").replaceChildren(...(toBlock?.rows ?? []).map(({ id, name }) => new Option(say("row", { row: name }), id)));
  }
  block = toBlock;
  row = toRow ?? (block && (proposed(block).find((each) => !isDone(each)) ?? proposed(block)[0] ?? block.rows[0]));
  part("count-kept").textContent = "";
  draw();
}

function followAddress() {
  const asked = new URLSearchParams(location.search);
  const named = (things, kind) => things.find(({ name }) => name.toLowerCase() === asked.get(kind)?.toLowerCase());
  const toBlock = named(walk.blocks, "block");
  const toRow = toBlock && named(toBlock.rows, "row");
  // Never another row in place of the one on the label.
  const unknown = toBlock ? !toRow && asked.get("row") : asked.get("block");
  complain(unknown ? say("unknown", { name: unknown }) : undefined);
  stand(unknown ? undefined : toBlock, toRow);
}

/** The next proposed row that still needs photos, going on from here and then round again. */
function nextRow() {
  const at = block.rows.indexOf(row);
  const onward = block.rows.slice(at + 1).filter(({ reason }) => reason);
  return onward.find((each) => !isDone(each)) ?? (isDone(row) ? proposed(block).find((each) => !isDone(each)) : undefined);
}

// Drawing

const rowsDone = (of) => ({ done: proposed(of).filter(isDone).length, wanted: proposed(of).length });

function draw() {
  part("heading").textContent = block?.name ?? allBlocksHeading;
  part("blocks").hidden = Boolean(block);
  part("block").hidden = !row;
  part("rowless").hidden = !block || Boolean(row);
  if (part("all")) part("all").hidden = !block;
  for (const each of block ? [] : walk.blocks) {
    const progress = rowsDone(each);
    page.querySelector(`[data-progress="${each.id}"]`).textContent = progress.done ? say("rows_done", progress) : "";
  }
  if (row) drawRow();
  drawRetakes();
  drawOutbox();
}

/** Redraws a list only when `content` has changed, so that a finger or the focus on it is not lost. */
function list(element, content, drawLine) {
  const key = JSON.stringify([content, row?.id]);
  if (element.drawn !== key) element.replaceChildren(...content.map(drawLine));
  element.drawn = key;
}

function drawRow() {
  const [taken, counts, wanted] = [tally(row, "photos"), tally(row, "counts"), walk.photos_per_row];
  const next = nextRow();
  part("row").value = row.id;
  part("before").disabled = row === block.rows[0];
  part("after").disabled = row === block.rows.at(-1);
  part("reason").textContent = row.reason || walk.text.unlisted;
  part("taken").textContent = say("photos", { taken, wanted });
  part("counted").textContent = counts ? say("hand_counts", { count: counts }) : "";
  Object.assign(part("progress"), { max: wanted, value: taken });
  part("next").firstElementChild.textContent = next ? say("next", { row: next.name }) : walk.text.finish;
  part("next").classList.toggle("primary", isDone(row));
  part("camera").parentElement.classList.toggle("primary", !isDone(row));
  part("rows-done").textContent = say("rows_done", rowsDone(block));
  const { shows, amount } = part("coverage").elements;
  part("shown").textContent = shows.selectedOptions[0].text + (needsAmount() ? ` × ${amount.value}` : "");

  list(part("plan"), proposed(block).map((each) => [each, tally(each, "photos")]), ([each, photos]) => {
    const item = line("plan");
    item.querySelector("strong").textContent = say("row", { row: each.name });
    item.querySelector(".help").textContent = each.reason;
    item.querySelector(".badge").textContent = `${photos} / ${wanted}`;
    item.querySelector(".badge").classList.toggle("success", isDone(each));
    if (each === row) item.firstElementChild.ariaCurrent = "true";
    item.firstElementChild.addEventListener("click", () => go(block, each));
    return item;
  });
}

function drawRetakes() {
  const retakes = state.retakes.flatMap((photo) => {
    const itsBlock = walk.blocks.find(({ id }) => id === photo.block);
    const itsRow = itsBlock?.rows.find(({ id }) => id === photo.row);
    return itsRow && !isDone(itsRow) && (!block || block === itsBlock) ? [{ ...photo, itsRow }] : [];
  });
  part("retakes").hidden = !retakes.length;
  list(part("retakes").querySelector("ul"), retakes, (photo) => {
    const [item, itsBlock] = [line("retake"), walk.blocks.find(({ id }) => id === photo.block)];
    item.querySelector("img").src = photo.thumbnail;
    item.querySelector("strong").textContent = say("place", { block: itsBlock.name, row: photo.itsRow.name });
    item.querySelector("p").textContent = photo.reason;
    item.querySelector("button").addEventListener("click", () => {
      go(itsBlock, photo.itsRow);
      part("camera").click();
    });
    return item;
  });
}

function drawOutbox() {
  const home = part(row ? "outbox-here" : "outbox-else");
  if (part("outbox").parentElement !== home) home.append(part("outbox"));
  const count = unsent.filter(({ refusal }) => !refusal).length;
  const shown = count ? outbox.condition : unsent.length ? "" : "empty";
  for (const notice of page.querySelectorAll("[data-outbox]")) notice.hidden = notice.dataset.outbox !== shown;
  for (const figure of page.querySelectorAll("[data-waiting]")) figure.textContent = say("waiting", { count });
  part("unstored").hidden = !unsent.some(({ unstored }) => unstored);
  list(part("refused"), unsent.filter(({ refusal }) => refusal), refusedLine);
}

function refusedLine(item) {
  const element = line("refused");
  const button = (action) => element.querySelector(`[data-do=${action}]`);
  const { immature, semi_ripe, ripe } = item.fields;
  const what = item.name ? walk.text.photo : `${walk.text.count} (${immature}, ${semi_ripe}, ${ripe})`;
  element.querySelector("strong").textContent = `${what} · ${item.place}`;
  element.querySelector("[data-reason]").textContent = item.refusal;
  button("refile").hidden = !row;
  button("refile").addEventListener("click", async () => {
    await replace({ ...item, ...filed({ ...item.fields, ...(item.name && coverage()) }), refusal: undefined });
    send();
  });
  button("download").hidden = !item.name;
  button("download").addEventListener("click", async () => {
    const href = URL.createObjectURL(new Blob([await bytesOf(item)]));
    Object.assign(document.createElement("a"), { href, download: item.name }).click();
  });
  button("discard").addEventListener("click", ({ target }) => confirm(target.dataset.question) && drop(item));
  return element;
}

// Taking photos and counts

const coverage = () => Object.fromEntries(new FormData(part("coverage")));
const needsAmount = () => ["bushes", "length"].includes(coverage().shows);
const filed = (fields) => ({
  farm: walk.farm,
  place: say("place", { block: block.name, row: row.name }),
  fields: { ...fields, block: block.id, row: row.id },
});

part("camera").addEventListener("click", (event) => {
  const form = part("coverage");
  form.elements.amount.required = needsAmount();
  if (form.checkValidity()) return;
  event.preventDefault();
  part("shows").open = true;
  form.reportValidity();
});

const takenAt = timeOfShot(part("camera"));

part("camera").addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  const details = { kind: "photos", url: page.dataset.receive, name: file.name || "image.jpg" };
  const place = filed({ ...coverage(), taken_at: takenAt(file) }); // now: the scout may step on while the file is read
  const tooLarge = file.size > walk.max_bytes;
  const bytes = tooLarge ? null : await file.arrayBuffer().catch(() => null);
  target.value = "";
  if (!bytes?.byteLength) return complain(tooLarge ? walk.text.too_large : walk.text.unreadable);
  complain();
  await add({ ...details, ...place }, bytes);
});

part("count").addEventListener("submit", async (event) => {
  event.preventDefault();
  const place = filed({ ...Object.fromEntries(new FormData(event.target)), taken_at: new Date().toISOString() });
  const kept = say("count_kept", { row: row.name });
  event.target.reset(); // at once, so that a second tap finds the form empty
  await add({ kind: "counts", url: page.dataset.count, ...place });
  part("count-kept").textContent = kept;
});

// The answer holds all day, though each scanned label opens the page anew.
const COVERAGE = `bluecast-coverage-${walk.farm}`;
const { day: answeredOn, ...answered } = JSON.parse(localStorage.getItem(COVERAGE)) ?? {};
if (answeredOn === farmDay(Date.now())) {
  for (const [name, value] of Object.entries(answered)) part("coverage").elements[name].value = value;
}

part("coverage").addEventListener("change", () => {
  draw();
  localStorage.setItem(COVERAGE, JSON.stringify({ ...coverage(), day: farmDay(Date.now()) }));
});
part("coverage").addEventListener("submit", (event) => event.preventDefault());
part("row").addEventListener("change", ({ target }) => go(block, block.rows[target.selectedIndex]));
part("before").addEventListener("click", () => go(block, block.rows[block.rows.indexOf(row) - 1]));
part("after").addEventListener("click", () => go(block, block.rows[block.rows.indexOf(row) + 1]));
part("next").addEventListener("click", () => (nextRow() ? go(block, nextRow()) : go()));
addEventListener("popstate", () => location.hash || followAddress());
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-block], #walk-all");
  if (!link) return;
  event.preventDefault();
  go(walk.blocks.find(({ id }) => String(id) === link.dataset.block));
});

// Hearing back from the site

let poll;
let confirmations = 0;

async function refresh() {
  clearTimeout(poll);
  const askedAfter = confirmations;
  const answer = await fetch(page.dataset.state, { redirect: "error" }).then((got) => got.json()).catch(() => null);
  if (!answer?.day || askedAfter !== confirmations) return; // an answer from before the last upload would hide it
  state = answer;
  draw();
  clearTimeout(poll);
  if (state.counting) poll = setTimeout(refresh, POLL_MS);
  localStorage.setItem(HEARD, JSON.stringify(state));
}

async function readOutbox() {
  unsent = (await waiting()).filter(({ farm }) => farm === walk.farm);
  draw();
}

outbox.addEventListener("change", readOutbox);
outbox.addEventListener("sent", ({ detail: { item, answer } }) => {
  if (item.farm !== walk.farm) return;
  if (answer.state === "undated") complain(walk.text.undated);
  // The signal may go before the site can be asked, and the row must not look undone.
  if (answer.state === "stored" && state.day === farmDay(item.addedAt)) {
    state[item.kind][item.fields.row] = (state[item.kind][item.fields.row] ?? 0) + 1;
  }
  unsent = unsent.filter(({ ticket }) => ticket !== item.ticket);
  confirmations++;
  clearTimeout(poll);
  poll = setTimeout(refresh, POLL_MS);
});
addEventListener("online", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

/** Browsers allow this only over HTTPS. Elsewhere the page works with no signal for as long as it stays open. */
async function keepForOffline() {
  const { worker, scan, icons, chevron } = page.dataset;
  for (const scope of [location.pathname, scan]) await navigator.serviceWorker.register(worker, { scope });
  const loaded = performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname);
  const logo = new URL(document.querySelector("link[rel=icon]").href).pathname;
  const files = new Set([icons, chevron, logo, ...loaded.filter((path) => path.startsWith("/static/"))]);
  const cache = await caches.open("walk");
  await cache.addAll([new Request(location.pathname, { redirect: "error" }), ...files]);
  if (part("kept")) [part("kept").hidden, part("keep-open").hidden] = [false, true];
}

unsent = (await waiting()).filter(({ farm }) => farm === walk.farm);
followAddress();
if (state.counting) poll = setTimeout(refresh, POLL_MS);
if (navigator.serviceWorker) keepForOffline().catch(() => {}); // with no signal, the last copy stays
