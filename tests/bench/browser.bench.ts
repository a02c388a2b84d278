// Prints the playground's speed and size figures. It asserts only that the weights are right.
import { chromium, test } from "../browser/fixtures";
import { median } from "./median";

test.use(chromium({ webgpu: true }));

/** Ten words, each of them one piece. */
const SENTENCE = "the soup was cold but our host was very kind ";

test("download before the first attention", async ({ playground, page }) => {
  const sizes: Promise<[string, number]>[] = [];
  page.context().on("requestfinished", (request) => {
    sizes.push(request.sizes().then((size) => [new URL(request.url()).pathname, size.responseBodySize]));
  });
  await playground.open("?backend=cpu");
  const files = await Promise.all(sizes);
  console.log({ ...Object.fromEntries(files), total: files.reduce((sum, [, bytes]) => sum + bytes, 0) });
});

for (const backend of ["cpu", "webgpu"]) {
  test(`highlight to attention on ${backend}`, async ({ playground, page }) => {
    await playground.open(`?backend=${backend}`);
    for (const tokens of [50, 200, 2000]) {
      await playground.text.fill(SENTENCE.repeat(tokens / 10));
      await playground.settled();
      await playground.highlighter.focus();
      const [inWorker, keyToWeights]: number[][] = [[], []];
      for (let toggle = 0; toggle < 41; toggle++) {
        const time = await playground.highlighter.evaluate((words) => {
          const start = performance.now();
          return new Promise<number>((done) => {
            const observer = new MutationObserver(() => {
              observer.disconnect();
              done(performance.now() - start);
            });
            observer.observe(words, { subtree: true, attributeFilter: ["data-weight"] });
            words.dispatchEvent(new KeyboardEvent("keydown", { key: " ", bubbles: true }));
          });
        });
        keyToWeights.push(time);
        inWorker.push(Number(await page.locator("[data-milliseconds]").getAttribute("data-milliseconds")));
      }
      const error = await playground.expectWeights([0, 0]);
      const calls = backend === "webgpu" ? await playground.gpuCalls(1) : {};
      const times = { inWorker: median(inWorker), keyToWeights: median(keyToWeights).toFixed(1) };
      console.log(JSON.stringify({ backend, tokens, ...times, ...calls, error }));
    }
  });
}
