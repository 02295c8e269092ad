// Photos and hand counts that wait in the browser until the site has confirmed them. Any page may send them, and
// several at once: the site knows a photo by its content and a count by its ticket, so a repeat stores nothing.
// Nothing here needs a secure context, since a farm's own network is often plain HTTP.

const RETRY_MS = 20_000;
const SILENCE_MS = 60_000;
const HINT = "bluecast-outbox"; // tells site.js, without opening the database, that this browser has been used to walk

/** Fires "change" when what waits or `condition` has changed, and "sent" with each confirmed item. */
export const outbox = new EventTarget();
outbox.condition = "sending";

/** What the browser refused to store, by ticket. It lasts only as long as this page. */
const unstored = new Map();
const changed = () => outbox.dispatchEvent(new Event("change"));

// A connection of its own each time: Safari drops an idle one while the camera is open.
function transact(mode, work) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("bluecast-outbox", 1);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore("items", { keyPath: "ticket" });
      opening.result.createObjectStore("bytes"); // apart, so that listing the items does not load every photo
    };
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      try {
        const transaction = opening.result.transaction(["items", "bytes"], mode, { durability: "strict" });
        const request = work(transaction.objectStore("items"), transaction.objectStore("bytes"));
        transaction.oncomplete = () => resolve(request?.result);
        transaction.onabort = () => reject(transaction.error);
      } catch (error) {
        reject(error);
      } finally {
        opening.result.close(); // waits for the transaction
      }
    };
  });
}

/** [{ ticket, url, fields, addedAt, name?, refusal?, unstored? }], oldest first. */
export async function waiting() {
  const stored = await transact("readonly", (items) => items.getAll()).catch(() => []);
  return [...stored, ...[...unstored.values()].map(({ item }) => item)].sort((a, b) => a.addedAt - b.addedAt);
}

/** Resolves to the item. `bytes` is an ArrayBuffer, never a File: Safari hands a stored File back empty. */
export async function keep(details, bytes) {
  const ticket = [...crypto.getRandomValues(new Uint8Array(16))].map((n) => n.toString(16).padStart(2, "0")).join("");
  const item = { ...details, ticket, addedAt: Date.now() };
  try {
    localStorage.setItem(HINT, "1");
    await transact("readwrite", (items, files) => {
      if (bytes) files.put(bytes, ticket);
      items.put(item);
    });
    navigator.storage?.persist?.();
  } catch {
    unstored.set(ticket, { item: { ...item, unstored: true }, bytes });
  }
  changed();
  return item;
}

export async function add(details, bytes) {
  await keep(details, bytes);
  send();
}

export async function replace(item) {
  if (item.unstored) unstored.get(item.ticket).item = item;
  else {
    // Another tab may have sent and dropped it meanwhile.
    await transact("readwrite", (items) => {
      items.getKey(item.ticket).onsuccess = ({ target }) => target.result && items.put(item);
    });
  }
  changed();
}

export async function drop({ ticket }) {
  if (!unstored.delete(ticket)) {
    await transact("readwrite", (items, files) => {
      items.delete(ticket);
      files.delete(ticket);
    });
  }
  changed();
}

export async function bytesOf({ ticket }) {
  return unstored.get(ticket)?.bytes ?? transact("readonly", (_, files) => files.get(ticket));
}

function post(url, body) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // unlike fetch(), it tells a slow upload from a dead one
    let timer;
    const giveTime = () => {
      clearTimeout(timer);
      timer = setTimeout(() => request.abort(), SILENCE_MS);
    };
    request.upload.addEventListener("progress", giveTime);
    request.addEventListener("loadend", () => {
      clearTimeout(timer);
      resolve(request);
    });
    request.open("POST", url);
    request.responseType = "json";
    // Read anew for each request: signing in again changes it.
    request.setRequestHeader("X-CSRFToken", document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? "");
    giveTime();
    request.send(body);
  });
}

/** Resolves to what keeps the item waiting, if anything does. */
async function deliver(item) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...item.fields, ticket: item.ticket })) body.append(name, value);
  if (item.name) {
    const bytes = await bytesOf(item);
    if (!bytes) return;
    body.append("file", new Blob([bytes]), item.name);
  }
  const { status, response } = await post(item.url, body);
  // Only the site's own answer counts. A sign-in page or a hotspot's portal also says 200.
  if (["stored", "duplicate", "undated"].includes(response?.state)) {
    outbox.dispatchEvent(new CustomEvent("sent", { detail: { item, answer: response } }));
    return drop(item);
  }
  if (response?.state === "refused") return replace({ ...item, refusal: response.reason });
  if (!status) return "offline";
  return status >= 500 || [400, 408, 413, 429].includes(status) ? "fault" : "signed_out";
}

let busy = false;
let askedAgain = false;
let retry;

export async function send() {
  askedAgain = busy;
  if (busy) return;
  busy = true;
  clearTimeout(retry);
  let obstacle;
  for (const item of await waiting()) {
    if (item.refusal) continue;
    const outcome = await deliver(item).catch(() => "fault");
    obstacle = outcome ?? obstacle;
    outbox.condition = obstacle ?? "sending";
    changed();
    if (outcome === "offline") break; // any other obstacle may be this item's or its farm's alone
  }
  busy = false;
  changed(); // each scanned label opens another tab, which may have sent everything
  if (askedAgain) return send();
  if (obstacle) retry = setTimeout(send, RETRY_MS);
}

addEventListener("online", send);
document.addEventListener("visibilitychange", () => document.hidden || send());
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
send();
