// Keeps the worker's page, so that a reload without a connection still shows what is pending.
// The network always comes first, so that a new release is never hidden.
const CACHE = "r2a-page";
const FILES = ["annotate", "annotate.js", "annotate_bg.wasm", "style.css", "study.css", "icon.svg"].map(
  (name) => new URL(name, self.location.href).href,
);

self.addEventListener("install", (/** @type {any} */ event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(FILES)));
});

self.addEventListener("fetch", (/** @type {any} */ event) => {
  const [file] = event.request.url.split(/[?#]/);
  if (FILES.includes(file)) event.respondWith(freshOrKept(file));
});

/** @param {string} file */
async function freshOrKept(file) {
  const cache = await caches.open(CACHE);
  const fresh = await fetch(file).catch(() => Response.error());
  if (!fresh.ok || fresh.redirected) return (await cache.match(file)) ?? fresh;
  await cache.put(file, fresh.clone()).catch(() => {});
  return fresh;
}
