// Sends videos in chunks, one file after another. A file is first offered: the site answers with the chunks that it
// lacks. Nothing is remembered here, so after any interruption the way on is simply to offer the file again.

const PAUSES_MS = [1000, 2000, 5000, 10_000, 30_000];
const STALLED_MS = 120_000;
const CLUTTER = /^\.|\.(thm|lrv|wav)$/i; // what a GoPro leaves beside its videos
const PHOTO = /\.(jpe?g|hei[cf]|png|webp|tiff?)$/i;

const form = document.getElementById("upload");
const text = JSON.parse(document.getElementById("upload-text").textContent);
const part = (name) => document.getElementById(`upload-${name}`);
const megabytes = (bytes) => Math.round(bytes / 1e6).toLocaleString(document.documentElement.lang);

const transfers = [];
const inState = (...states) => transfers.filter(({ state }) => states.includes(state));
let held = [];
let working = false;

class Interruption extends Error {
  constructor(reason, { passes }) {
    super(text[reason]);
    this.passes = passes;
  }
}

function choose(files) {
  held.push(...files.filter(({ name }) => !CLUTTER.test(name)));
  part("held").hidden = !held.length || form.checkValidity();
  if (held.length) form.requestSubmit();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const answers = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
  for (const file of held.splice(0).sort((a, b) => a.name.localeCompare(b.name))) {
    const line = part("line").content.firstElementChild.cloneNode(true);
    const transfer = { file, line, answers };
    line.querySelector("[data-name]").textContent = file.name;
    line.querySelector("button").addEventListener("click", () => {
      set(transfer, "waiting");
      work();
    });
    part("files").append(line);
    transfers.push(transfer);
    if (PHOTO.test(file.name)) set(transfer, "refused", text.is_photo, form.dataset.photos);
    else if (file.size > text.max_bytes) set(transfer, "refused", text.too_large);
    else set(transfer, "waiting");
  }
  part("held").hidden = true;
  document.getElementById("unfinished")?.remove(); // it would go stale
  Object.assign(document.getElementById("transfers"), { hidden: false }).scrollIntoView({ block: "nearest" });
  work();
});

function set(transfer, state, reason = "", url = undefined) {
  const { line } = transfer;
  const [label, tone] = text.states[state];
  if (state !== transfer.state) Object.assign(line.querySelector(".badge"), { textContent: label, className: `badge ${tone}` });
  transfer.state = line.dataset.state = state;
  line.querySelector("[data-reason]").textContent = reason;
  line.querySelector("progress").hidden = !["sending", "pausing"].includes(state);
  line.querySelector("button").hidden = state !== "unsent";
  if (url) Object.assign(line.querySelector("[data-open]"), { href: url, hidden: false });
  part("stay").hidden = !inState("waiting", "sending", "pausing").length;
}

async function work() {
  if (working) return;
  working = true;
  for (let waiting; (waiting = inState("waiting")).length; ) {
    // The site hears of every chapter before the first is whole, so it does not count half a recording.
    for (const later of waiting.slice(1).filter(({ announced }) => !announced)) {
      later.announced = true;
      await offer(later).catch(() => {});
    }
    await persevere(waiting[0]);
  }
  working = false;
}

async function persevere(transfer) {
  for (transfer.setbacks = 0; ; transfer.setbacks++) {
    try {
      return await send(transfer);
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      if (!error.passes) return set(transfer, "unsent", error.message);
      set(transfer, "pausing", error.message);
      await new Promise((resolve) => {
        setTimeout(resolve, PAUSES_MS[transfer.setbacks] ?? PAUSES_MS.at(-1));
        addEventListener("online", resolve, { once: true });
      });
    }
  }
}

async function send(transfer) {
  const { file, line } = transfer;
  const show = (sent) => {
    line.querySelector("progress").value = sent / file.size;
    const amounts = { sent: megabytes(sent), total: megabytes(file.size) };
    set(transfer, "sending", text.sent.replace(/%\((\w+)\)s/g, (_, name) => amounts[name]));
  };
  let answer;
  while ((answer = await offer(transfer)).state === "incomplete") {
    const span = (index) => file.slice(index * answer.chunk_bytes, (index + 1) * answer.chunk_bytes);
    let sent = answer.missing.reduce((rest, index) => rest - span(index).size, file.size);
    for (const index of answer.missing) {
      show(sent);
      const bytes = await read(span(index));
      await request("PUT", answer.url + index, bytes, (loaded) => show(sent + loaded));
      sent += bytes.byteLength;
      Object.assign(transfer, { setbacks: 0, sentAny: true });
    }
  }
  // The answer that made it a video may have been lost on the way.
  set(transfer, answer.state === "duplicate" && transfer.sentAny ? "stored" : answer.state, answer.reason, answer.url);
}

async function offer({ file, answers }) {
  const last = Math.max(0, file.size - text.probe_bytes);
  const probe = [0, Math.floor(last / 2), last].map((start) => read(file.slice(start, start + text.probe_bytes)));
  const body = new FormData();
  for (const [name, value] of [...answers, ["name", file.name], ["size", file.size]]) body.append(name, value);
  body.append("probe", new Blob(await Promise.all(probe)), "probe");
  const answer = await request("POST", form.action, body);
  if (!answer?.state) throw new Interruption("signed_out", { passes: false });
  return answer;
}

// Read before sending, so that a card which was pulled out is not taken for a lost connection.
async function read(blob) {
  const bytes = await blob.arrayBuffer().catch(() => null);
  if (bytes?.byteLength !== blob.size) throw new Interruption("unreadable", { passes: false });
  return bytes;
}

// fetch() does not report how much of a body has gone.
function request(method, url, body, onProgress) {
  return new Promise((resolve, reject) => {
    const exchange = new XMLHttpRequest();
    let watchdog;
    const expectProgress = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => exchange.abort(), STALLED_MS);
    };
    exchange.upload.onprogress = ({ loaded }) => {
      expectProgress();
      onProgress?.(loaded);
    };
    exchange.onloadend = () => {
      clearTimeout(watchdog);
      const { status } = exchange;
      if (status === (method === "PUT" ? 204 : 200)) resolve(exchange.response);
      else if (!status) reject(new Interruption("no_connection", { passes: true }));
      else if (status === 507) reject(new Interruption("no_room", { passes: true }));
      else if (status >= 500 || [408, 413, 422, 429].includes(status)) reject(new Interruption("server_fault", { passes: true }));
      else reject(new Interruption(method === "PUT" && status === 404 ? "cancelled" : "signed_out", { passes: false }));
    };
    exchange.open(method, url);
    // From the cookie, which changes when the grower signs in again in another tab.
    exchange.setRequestHeader("X-CSRFToken", document.cookie.match(/\bcsrftoken=(\w+)/)?.[1]);
    exchange.responseType = "json";
    exchange.send(body);
    expectProgress();
  });
}

addEventListener("beforeunload", (event) => {
  if (held.length || inState("waiting", "sending", "pausing").length) event.preventDefault();
});

part("videos").addEventListener("change", ({ target }) => {
  choose([...target.files]);
  target.value = "";
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    form.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") choose([...event.dataTransfer.files]);
  });
}
