// Sends photos one request each, a few at a time, so that one bad file or a lost signal costs only that file.
// The server knows a photo by its content, so sending one again is always safe.

import { timeOfShot } from "./camera.js";
import { follow } from "./live.js";
import { drop, keep } from "./outbox.js";

const AT_ONCE = 3;
const RETRY_AFTER_MS = [1000, 4000];
const RESEND_EVERY_MS = 30_000; // so that a restart of the site needs nobody to watch the page
const STALLED_MS = 60_000;
// What operating systems and cameras leave beside photos.
const CLUTTER = /^\.|^(thumbs\.db|desktop\.ini)$|\.(aae|xmp|thm|lrv)$/i;
const MAX_LIVE_PHOTO_BYTES = 20_000_000;
const VIDEO = /\.(mp4|mov|m4v)$/i;

const form = document.getElementById("upload");
const panel = document.getElementById("transfers");
const text = JSON.parse(document.getElementById("upload-text").textContent);
const part = (name) => document.getElementById(`upload-${name}`);

const transfers = [];
let held = [];

// From the cookie, which changes when the grower signs in again in another tab.
const csrfToken = () => document.cookie.match(/\bcsrftoken=(\w+)/)?.[1];
const inState = (...states) => transfers.filter(({ state }) => states.includes(state));
const fill = (sentence, values) => sentence.replace(/%\((\w+)\)s/g, (_, name) => values[name]);

function choose(files) {
  const [videos, photos] = [true, false].map((wanted) => files.filter(({ path }) => VIDEO.test(path) === wanted && !CLUTTER.test(path.split("/").pop())));
  // An iPhone's Live Photo comes with a short video of the same name.
  const stem = ({ path }) => path.replace(/\.\w+$/, "");
  const stems = new Set(photos.map(stem));
  const isLive = (video) => /\.mov$/i.test(video.path) && stems.has(stem(video)) && video.file.size <= MAX_LIVE_PHOTO_BYTES;
  if (!videos.every(isLive)) Object.assign(part("videos"), { hidden: false }).scrollIntoView({ block: "nearest" });
  held.push(...photos);
  part("held").hidden = !held.length || form.checkValidity();
  if (held.length) form.requestSubmit();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // The answers are copied now: the grower may step to the next row while these are still going up.
  const answers = Object.fromEntries(new FormData(form));
  for (const { file, path, takenAt } of held) {
    const line = part("line").content.firstElementChild.cloneNode(true);
    // A date that was given for a camera's files is not that of a photo taken just now.
    const transfer = { file, line, answers: { ...answers, path, ...(takenAt && { taken_at: takenAt, date: "" }) }, retries: 0 };
    if (takenAt) transfer.copy = keepCopy(transfer);
    line.querySelector("[data-name]").textContent = takenAt ? new Date(takenAt).toLocaleTimeString() : path;
    line.querySelector("button").addEventListener("click", () => resend([transfer]));
    part("files").append(line);
    transfers.push(transfer);
    set(transfer, "waiting");
  }
  const fromCamera = held.some(({ takenAt }) => takenAt);
  held = [];
  part("held").hidden = true;
  panel.hidden = !transfers.length;
  if (!fromCamera) panel.scrollIntoView({ block: "nearest" });
  advance();
});

/** A photo taken here is in no camera roll. Should the tab close first, the next page that opens sends this copy. */
async function keepCopy({ file, answers }) {
  const place = [form.elements.block, form.elements.row].map((list) => list.selectedOptions[0].text).join(" · ");
  const details = { kind: "photos", url: form.action, farm: Number(form.dataset.farm), name: file.name || "image.jpg" };
  return keep({ ...details, place, fields: answers }, await file.arrayBuffer());
}

function set(transfer, state, reason = "") {
  const { line } = transfer;
  transfer.state = line.dataset.state = state;
  const badge = line.querySelector(".badge");
  [badge.textContent, badge.className] = [text.states[state].label, `badge ${text.states[state].tone}`];
  line.querySelector("[data-reason]").textContent = reason;
  line.querySelector("progress").hidden = state !== "sending";
  line.querySelector("button").hidden = state !== "unsent";
  if (["refused", "unsent", "undated"].includes(state)) line.parentNode.prepend(line);
}

function resend(again) {
  for (const transfer of again) {
    transfer.retries = 0;
    set(transfer, "waiting");
  }
  advance();
}

function advance() {
  for (const transfer of inState("waiting").slice(0, AT_ONCE - inState("sending").length)) send(transfer);
  const sent = inState("stored", "duplicate", "undated").length;
  part("count").textContent = fill(text.count, { sent, total: transfers.length });
  Object.assign(part("total"), { max: transfers.length, value: sent + inState("refused").length });
  part("retry").hidden = !inState("unsent").length;
  part("undated").hidden = !inState("undated").length;
}

function send(transfer) {
  if (transfer.file.size > text.max_bytes) {
    set(transfer, "refused", text.too_large);
    return queueMicrotask(advance);
  }
  set(transfer, "sending");
  const body = new FormData();
  for (const [name, value] of Object.entries(transfer.answers)) body.append(name, value);
  body.append("file", transfer.file);

  // fetch() does not report how much of a body has gone.
  const request = new XMLHttpRequest();
  let watchdog;
  const expectProgress = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => request.abort(), STALLED_MS);
  };
  request.upload.onprogress = ({ loaded, total }) => {
    transfer.line.querySelector("progress").value = loaded / total || 0;
    expectProgress();
  };
  request.onloadend = () => {
    clearTimeout(watchdog);
    settle(transfer, request);
    advance();
  };
  request.open("POST", form.action);
  request.setRequestHeader("X-CSRFToken", csrfToken());
  request.responseType = "json";
  request.send(body);
  expectProgress();
}

function settle(transfer, { status, response }) {
  if (response?.state) {
    transfer.id = response.id;
    // The copy may have got there first.
    set(transfer, transfer.copy && response.state === "duplicate" ? "stored" : response.state, response.reason);
    if (response.id) transfer.copy?.then(drop);
    if (response.url) transfer.line.querySelector("[data-name]").href = response.url;
    if (response.url) follow(part("analysis"));
  } else if (status === 413) set(transfer, "refused", text.too_large);
  else if (status > 0 && status < 500) set(transfer, "unsent", text.signed_out);
  else if (transfer.retries < RETRY_AFTER_MS.length) {
    set(transfer, "pausing");
    setTimeout(() => {
      set(transfer, "waiting");
      advance();
    }, RETRY_AFTER_MS[transfer.retries++]);
  } else set(transfer, "unsent", status ? text.server_fault : text.no_connection);
}

part("retry").addEventListener("click", () => resend(inState("unsent")));
addEventListener("online", () => resend(inState("unsent")));
setInterval(() => resend(inState("unsent")), RESEND_EVERY_MS);

part("undated").addEventListener("submit", async (event) => {
  event.preventDefault();
  const undated = inState("undated");
  const body = new URLSearchParams([...new FormData(event.target), ...undated.map(({ id }) => ["photos", id])]);
  const answer = await fetch(event.target.action, { method: "POST", body, headers: { "X-CSRFToken": csrfToken() } })
    .then((response) => response.json())
    .catch(() => ({ reason: text.no_connection }));
  part("date-problem").textContent = answer.reason ?? "";
  if (!answer.filed) return;
  for (const transfer of undated) set(transfer, "stored", answer.filed[transfer.id]);
  event.target.reset();
  follow(part("analysis"));
  advance();
});

addEventListener("beforeunload", (event) => {
  if (held.length || inState("waiting", "sending", "pausing", "unsent").length) event.preventDefault();
});

// Out of sight, a date would go on overruling the cameras of later photos.
part("redate").addEventListener("toggle", ({ target }) => target.open || (form.elements.date.value = ""));

// The questions come first, so that a photo is never held in this page alone.
part("camera").addEventListener("click", (event) => form.reportValidity() || event.preventDefault());
const takenAt = timeOfShot(part("camera"));

for (const input of form.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    choose([...input.files].map((file) => ({
      file,
      path: file.webkitRelativePath || file.name,
      takenAt: input === part("camera") && takenAt(file),
    })));
    input.value = "";
  });
}

async function filesIn(entry) {
  if (entry.isFile) return [{ file: await new Promise((...done) => entry.file(...done)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const files = [];
  // A folder is read a hundred entries at a time.
  for (let entries; (entries = await new Promise((...done) => reader.readEntries(...done))).length; ) {
    for (const child of entries) if (!CLUTTER.test(child.name)) files.push(...(await filesIn(child)));
  }
  return files;
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragging");
});
addEventListener("dragleave", () => form.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  const dropped = [...event.dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry) : { file, path: file.name };
  });
  choose((await Promise.all(dropped)).flat());
});
