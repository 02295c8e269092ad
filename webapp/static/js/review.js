// Correcting one photo's berries by mouse, touch or keyboard. Nothing reaches the site until it is saved.

import { Viewer } from "./viewer.js";

const RESIZE_STEP = 1.15;
const NEIGHBOURS = 5; // whose size a new berry takes
const MIN_BOX_PX = 2;
const READING_BANDS = 8;
const CROSS_STEPS = 100; // across the part in view; Shift takes ten at once
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const editor = document.getElementById("review");
const part = (name) => document.getElementById(`review-${name}`);
const { seen, berries: earlier, text } = JSON.parse(part("data").textContent);
const viewer = new Viewer(editor.querySelector(".viewer"));
const stageButtons = [...editor.querySelectorAll("[data-restage]")];
const crossMark = viewer.svg.appendChild(document.createElementNS(viewer.svg.namespaceURI, "path"));
crossMark.classList.add("review-cross");

// Lists and berries are replaced, never changed, so undo only has to keep the lists.
const opened = earlier ?? seen;
let berries = opened;
const [past, future] = [[], []];
let selected, cross;
let adding = false;
let newStage = "ripe";
let saving = false;

const centre = ({ box }) => ({ x: (box[0] + box[2]) / 2, y: (box[1] + box[3]) / 2 });
const size = ({ box }) => Math.max(box[2] - box[0], box[3] - box[1]);
const within = (value, limit) => Math.round(Math.min(Math.max(value, 0), limit) * 10) / 10;
const inPhoto = (box) => box.map((side, index) => within(side, index % 2 ? viewer.height : viewer.width));
const around = ({ x, y }, width, height = width) => inPhoto([x - width / 2, y - height / 2, x + width / 2, y + height / 2]);
const hasArea = (box) => box[2] - box[0] >= MIN_BOX_PX && box[3] - box[1] >= MIN_BOX_PX;
const isShown = ({ stage }) => !viewer.root.classList.contains(`hide-${stage}`);
const stageName = (stage) => editor.querySelector(`[data-restage=${stage}] .stage`).textContent;

function show(list, chosen) {
  viewer.setBerries(list.map((berry) => ({ ...berry, berry, selected: berry === chosen })).filter(isShown));
}

function draw(news = selected ? "selected" : adding ? "adding" : "choose") {
  show(berries, selected);
  for (const button of stageButtons) {
    const stage = button.dataset.restage;
    button.ariaPressed = stage === (selected?.stage ?? (adding && newStage));
    button.querySelector("[data-tally]").textContent = berries.filter((berry) => berry.stage === stage).length;
  }
  part("add").ariaPressed = adding;
  editor.classList.toggle("adding", adding);
  for (const name of ["remove", "smaller", "larger"]) part(name).disabled = !selected;
  [part("undo").disabled, part("redo").disabled] = [!past.length, !future.length];
  part("said").textContent = text[news].replace("%(stage)s", selected ? stageName(selected.stage) : "");
}

const swapped = (old, made) => (old ? berries.flatMap((berry) => (berry === old ? (made ?? []) : berry)) : [...berries, made]);

/** Puts `made` in place of `old`. Either may be missing. */
function change(old, made, news) {
  if (made && !hasArea(made.box)) return draw();
  past.push(berries);
  future.length = 0;
  [berries, selected] = [swapped(old, made), made];
  draw(news);
}

function travel(from, to, news) {
  if (!from.length) return;
  to.push(berries);
  [berries, selected] = [from.pop(), undefined];
  draw(news);
}

function select(berry) {
  selected = berry;
  draw();
}

function addAt(point) {
  const distance = (berry) => Math.hypot(centre(berry).x - point.x, centre(berry).y - point.y);
  const sizes = [...berries].sort((a, b) => distance(a) - distance(b)).slice(0, NEIGHBOURS).map(size).sort((a, b) => a - b);
  const side = sizes[Math.floor(sizes.length / 2)] ?? Math.max(viewer.width, viewer.height) / 40;
  change(undefined, { box: around(point, side), stage: newStage }, "added");
}

function restage(stage) {
  newStage = stage;
  if (selected && selected.stage !== stage) change(selected, { ...selected, stage }, "restaged");
  else draw();
}

function resize(factor) {
  if (!selected) return;
  const [left, top, right, bottom] = selected.box;
  const box = around(centre(selected), (right - left) * factor, (bottom - top) * factor);
  change(selected, { ...selected, box }, "resized");
}

const remove = () => selected && change(selected, undefined, "removed");
const undo = () => travel(past, future, "undone");
const redo = () => travel(future, past, "redone");

// Mouse and touch

viewer.addEventListener("tap", ({ detail: { point, reach } }) => {
  const berry = viewer.berryAt(point) ?? (adding ? undefined : viewer.berryAt(point, reach));
  const onPhoto = point.x >= 0 && point.y >= 0 && point.x <= viewer.width && point.y <= viewer.height;
  crossMark.removeAttribute("d");
  cross = point;
  if (adding && onPhoto && berry?.berry !== (selected ?? null)) addAt(point);
  else select(berry?.berry);
});

// Dragging the selected berry moves its box. While adding, a mouse draws one.
viewer.grab = (start, { pointerType }) => {
  const old = selected && viewer.berryAt(start)?.berry === selected ? selected : undefined;
  if (!old && !(adding && pointerType !== "touch")) return null;
  const draft = ({ x, y }) => {
    if (old) return { ...old, box: inPhoto(old.box.map((side, index) => side + (index % 2 ? y - start.y : x - start.x))) };
    const box = [Math.min(x, start.x), Math.min(y, start.y), Math.max(x, start.x), Math.max(y, start.y)];
    return { box: inPhoto(box), stage: newStage };
  };
  return {
    move(point) {
      const made = draft(point);
      show(swapped(old, made), made);
    },
    end: (point) => change(old, draft(point), old ? "resized" : "added"),
    cancel: () => show(berries, selected),
  };
};

// Keyboard

function pointAt({ x, y }) {
  cross = { x: within(x, viewer.width), y: within(y, viewer.height) };
  const view = viewer.svg.viewBox.baseVal;
  const inView = cross.x > view.x && cross.x < view.x + view.width && cross.y > view.y && cross.y < view.y + view.height;
  if (!inView) viewer.centreOn(cross);
  const arm = 12 / viewer.svg.getScreenCTM().a;
  crossMark.setAttribute("d", `M${cross.x - arm} ${cross.y}h${2 * arm}M${cross.x} ${cross.y - arm}v${2 * arm}`);
}

/** Through the berries as one reads a page. After a removal it goes on from where that berry was. */
function step(direction) {
  const rank = ({ x, y }) => direction * (Math.floor((y / viewer.height) * READING_BANDS) * viewer.width + x);
  const order = berries.filter(isShown).sort((a, b) => rank(centre(a)) - rank(centre(b)));
  const next = selected ? order[order.indexOf(selected) + 1] : cross && order.find((berry) => rank(centre(berry)) > rank(cross));
  select(next ?? order[0]);
  if (selected) pointAt(centre(selected));
  crossMark.removeAttribute("d");
}

function nudge([x, y], far) {
  const [from, reach] = [cross ?? viewer.centre, ((far ? 10 : 1) * viewer.width) / viewer.zoom / CROSS_STEPS];
  pointAt({ x: from.x + x * reach, y: from.y + y * reach });
}

const KEYS = {
  n: () => step(1),
  p: () => step(-1),
  a: () => addAt(cross ?? viewer.centre),
  s: () => resize(1 / RESIZE_STEP),
  l: () => resize(RESIZE_STEP),
  delete: remove,
  backspace: remove,
  escape() {
    adding = false;
    select(undefined);
  },
  ...Object.fromEntries(stageButtons.map((button, index) => [index + 1, () => restage(button.dataset.restage)])),
};

editor.addEventListener("keydown", (event) => {
  const [key, onPhoto] = [event.key.toLowerCase(), event.target === viewer.svg];
  let act;
  if (event.ctrlKey || event.metaKey) act = { z: event.shiftKey ? redo : undo, y: redo, enter: save, s: save }[key];
  else if (onPhoto && event.key in DIRECTIONS) act = () => nudge(DIRECTIONS[event.key], event.shiftKey);
  else if (onPhoto && key === "enter") act = () => select(viewer.berryAt(cross ?? viewer.centre)?.berry);
  else act = KEYS[key];
  if (!act || event.altKey) return;
  event.preventDefault();
  act();
}, { capture: true }); // ahead of the viewer, which would move the photo with the arrows

// Saving

async function save() {
  if (saving) return;
  saving = true;
  const headers = { "Content-Type": "application/json", "X-CSRFToken": document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] };
  const answer = await fetch(location.href, { method: "POST", headers, body: JSON.stringify({ seen, berries }) })
    .then((response) => response.json())
    .catch(() => ({ reason: text.unsaved }));
  if (answer.url) return location.assign(answer.url);
  saving = false;
  part("problem").hidden = false;
  part("problem").lastElementChild.textContent = answer.reason;
  part("problem").scrollIntoView({ block: "nearest" });
}

const CLICKS = {
  add() {
    adding = !adding;
    select(undefined);
  },
  remove,
  undo,
  redo,
  smaller: KEYS.s,
  larger: KEYS.l,
  save,
};
for (const [name, act] of Object.entries(CLICKS)) {
  part(name).addEventListener("click", ({ currentTarget }) => {
    act();
    if (currentTarget.disabled) viewer.svg.focus({ preventScroll: true }); // or the keys would stop working
  });
}
for (const button of stageButtons) button.addEventListener("click", () => restage(button.dataset.restage));
viewer.root.addEventListener("change", () => select(selected && isShown(selected) ? selected : undefined));
addEventListener("beforeunload", (event) => berries !== opened && !saving && event.preventDefault());

draw();
if (matchMedia("(pointer: fine)").matches) viewer.svg.focus({ preventScroll: true, focusVisible: false });
