// The service worker that opens the walking page with no signal. walk.js puts the page and its files in the cache.
// The network always comes first, so nobody walks to an old list while a new one can be had.

const PATIENCE_MS = 5000; // one bar of signal is slower than none

let pageFromCache = false;

const kept = (url) => caches.match(url, { cacheName: "walk", ignoreSearch: true, ignoreVary: true });

async function networkOr(request, copy) {
  if (!copy) return fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const answer = await Promise.race([fetch(request).catch(() => null), late]);
  return answer && answer.status < 500 ? answer : copy;
}

async function page(request, url) {
  let copy = await kept(url);
  if (url.pathname === "/walk/") {
    // A row's QR label, which the site would redirect.
    const walk = new URL(`/farms/${Number(url.searchParams.get("farm"))}/walk/${url.search}`, url);
    copy = (await kept(walk)) && Response.redirect(walk);
  }
  const answer = await networkOr(request, copy);
  pageFromCache = answer === copy;
  return answer;
}

async function file(request) {
  const copy = await kept(request.url);
  return pageFromCache && copy ? copy : networkOr(request, copy);
}

addEventListener("install", () => skipWaiting());

addEventListener("fetch", (event) => {
  const { request } = event;
  const url = new URL(request.url);
  if (request.method !== "GET") return;
  if (request.mode === "navigate") event.respondWith(page(request, url));
  else if (url.pathname.startsWith("/static/")) event.respondWith(file(request));
});
