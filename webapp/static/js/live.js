// Keeps each [data-live] filled with the fragment at its URL, for as long as that fragment holds a [data-busy].

const POLL_MS = 1500;

// A reload must not throw away what someone has begun to fill in.
let edited = false;
document.addEventListener("input", () => (edited = true));

export async function follow(region) {
  region.lastAsked = Date.now();
  if (region.following) return;
  region.following = true;
  let shown, asked;
  do {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    try {
      const started = Date.now();
      const response = await fetch(region.dataset.live);
      if (response.redirected || response.status === 404) break;
      if (!response.ok) continue;
      const html = await response.text();
      if (html !== shown) region.innerHTML = shown = html;
      asked = started;
    } catch {
      // No signal: keep what is shown and ask again.
    }
  } while (region.querySelector("[data-busy]") || !(asked >= region.lastAsked));
  region.following = false;
  if ("reloadWhenDone" in region.dataset && !edited) location.reload();
}

for (const region of document.querySelectorAll("[data-live]:has([data-busy])")) follow(region);
