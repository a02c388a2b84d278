// Keeps the files that its own address lists under `keep`, so that a page opens without a connection.
// The network always comes first, so that a new release is never hidden.
const CACHE = "r2a-page";
const HOME = new URL(self.location.href);
const FILES = (HOME.searchParams.get("keep") ?? "").split(",").map((name) => new URL(name, HOME).href);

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
