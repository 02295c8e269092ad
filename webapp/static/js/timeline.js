// A video's timeline: a still of the chosen moment, the berries passing, and the parts that it is split into.
// The parts are ordinary form fields, and are themselves the state. See surveys/videos/timeline.py.

const HEADLAND = "headland";
const CLOSEST_S = 0.2; // two marks nearer than this are a double tap
const STAGE_COLOURS = ["--immature", "--semi-ripe", "--ripe"];

const part = (name) => document.getElementById(`timeline-${name}`);
const { seconds, bars, strip, sheets, parts, text } = JSON.parse(part("data").textContent);
const rowsByBlock = JSON.parse(document.getElementById("rows-by-block").textContent);
const slider = part("slider");
const list = part("parts") ?? document.createElement("ol"); // someone who may only look has no editor

const field = (line, name) => line.querySelector(`[name=${name}]`);
const startOf = (line) => Number(field(line, "start").value);
const endOf = (line) => (line.nextElementSibling ? startOf(line.nextElementSibling) : seconds);
const now = () => Math.round(slider.valueAsNumber * 1000) / 1000;
const current = () => [...list.children].findLast((line) => startOf(line) <= now());
const fitsBetween = (start, end) => now() >= start + CLOSEST_S && now() <= end - CLOSEST_S;
let unsaved = false;

function clock(time) {
  const whole = new Date(time * 1000).toISOString().slice(11, 21);
  return whole.replace(/^0(0:0?)?/, "");
}

function addPart(answers, after) {
  const line = part("part").content.firstElementChild.cloneNode(true);
  for (const name of ["start", "block", "shows", "amount"]) field(line, name).value = answers[name] ?? "";
  const blocks = field(line, "block");
  if (blocks.length === 2) blocks.selectedIndex = 1;
  listRows(line, String(answers.row));
  if (after) after.after(line);
  else list.append(line);
  return line;
}

function listRows(line, chosen) {
  const rows = [["", text.no_row], [HEADLAND, text.headland], ...(rowsByBlock[field(line, "block").value] ?? [])];
  field(line, "row").replaceChildren(...rows.map(([id, name]) => new Option(name, id, false, String(id) === chosen)));
}

function showParts() {
  const named = new Set();
  const bands = [...list.children].map((line) => {
    const { value: row, selectedOptions } = field(line, "row");
    const isRow = row !== "" && row !== HEADLAND;
    const again = isRow && named.has(row);
    named.add(row);
    const shown = {
      shows: isRow && !again,
      amount: isRow && !again && ["bushes", "length"].includes(field(line, "shows").value),
      again,
      move: line.previousElementSibling,
      remove: line.previousElementSibling,
    };
    for (const [name, visible] of Object.entries(shown)) line.querySelector(`[data-${name}]`).hidden = !visible;
    // Unlike a disabled field, a read-only one is sent and keeps the lines in step, and is not checked either.
    Object.assign(field(line, "amount"), { required: true, readOnly: !shown.amount });
    for (const title of line.querySelectorAll("legend, [data-go]")) title.textContent = `${clock(startOf(line))} – ${clock(endOf(line))}`;

    const name = selectedOptions[0].text;
    const band = document.createElement("span");
    band.textContent = isRow ? text.row.replace("%(name)s", () => name) : name;
    band.className = isRow ? "" : row || "unnamed";
    band.style.flex = `${(1000 * (endOf(line) - startOf(line))) / seconds} 1 0`;
    return band;
  });
  part("bands").replaceChildren(...bands);
  showMoment();
}

function showMoment() {
  part("clock").textContent = slider.ariaValueText = clock(now());
  const here = current();
  if (!here.ariaCurrent) list.scrollTop = here.offsetTop; // a day's drive has dozens of parts
  for (const line of list.children) {
    line.ariaCurrent = line === here ? "true" : null;
    const before = line.previousElementSibling;
    line.querySelector("[data-move]").disabled = !before || now() === startOf(line) || !fitsBetween(startOf(before), endOf(line));
  }
  if (part("split")) part("split").disabled = !fitsBetween(startOf(here), endOf(here));
  showStill();
}

// One sheet at a time: a fast slide across an hour must not queue hundreds of downloads.
let sheet, loading;
async function showStill() {
  if (loading) return;
  const still = Math.min(Math.round(now() / strip.every_s), strip.stills - 1);
  const url = sheets[Math.floor(still / strip.side ** 2)];
  const canvas = part("still").getContext("2d");
  if (sheet?.url !== url) {
    const image = Object.assign(new Image(), { src: url });
    loading = true;
    sheet = await image.decode().then(() => ({ url, image }), () => null);
    loading = false;
    return sheet ? showStill() : canvas.reset(); // no picture is better than one of another moment
  }
  const [across, down] = [still % strip.side, Math.floor(still / strip.side) % strip.side];
  canvas.drawImage(sheet.image, -across * strip.width, -down * strip.height);
}

function drawBars() {
  const BAR_PX = 10, HEIGHT_PX = 120;
  const canvas = Object.assign(part("bars"), { width: bars.length * BAR_PX, height: HEIGHT_PX }).getContext("2d");
  const tallest = Math.max(1, ...bars.map((counts) => counts.reduce((sum, count) => sum + count)));
  const colours = STAGE_COLOURS.map((name) => getComputedStyle(document.body).getPropertyValue(name));
  bars.forEach((counts, index) => {
    let top = HEIGHT_PX;
    counts.forEach((count, stage) => {
      const height = (HEIGHT_PX * count) / tallest;
      canvas.fillStyle = colours[stage];
      canvas.fillRect(index * BAR_PX, (top -= height), BAR_PX - 1, height);
    });
  });
}

function goTo(time) {
  slider.value = time;
  showMoment();
}

const step = (stills) => goTo((Math.round(now() / strip.every_s) + stills) * strip.every_s);

function changed() {
  unsaved = true;
  showParts();
}

slider.addEventListener("input", showMoment);
slider.addEventListener("keydown", (event) => {
  const stills = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (stills) step(stills);
  else if (event.key === "Enter") part("split")?.click();
  else return;
  event.preventDefault();
});
for (const button of document.querySelectorAll("[data-step]")) button.addEventListener("click", () => step(Number(button.dataset.step)));

part("split")?.addEventListener("click", () => {
  const before = current();
  const copied = Object.fromEntries(["block", "shows"].map((name) => [name, field(before, name).value]));
  const line = addPart({ ...copied, start: now(), row: "" }, before);
  changed();
  field(line, "row").focus({ preventScroll: true });
});

list.addEventListener("change", ({ target }) => {
  if (target.name === "block") listRows(target.closest("li"), field(target.closest("li"), "row").value);
  changed();
});

list.addEventListener("click", ({ target }) => {
  const line = target.closest("li");
  if (target.closest("[data-go]")) {
    goTo(startOf(line));
    part("still").scrollIntoView({ block: "nearest" });
  } else if (target.closest("[data-move], [data-remove]")) {
    if (target.closest("[data-move]")) field(line, "start").value = now();
    else line.remove();
    slider.focus({ preventScroll: true });
    changed();
  }
});

slider.form.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

slider.max = seconds;
Object.assign(part("still"), { width: strip.width, height: strip.height });
for (const answers of parts) addPart(answers);
drawBars();
showParts();
