// Prints the pages' download, their time from pointer to paint, and their memory over a long batch.
import type { Page } from "@playwright/test";
import { chromium, expect, test } from "../browser/fixtures";
import { median } from "./figures";
import { review, SENTENCE } from "./review";

test.use(chromium({ webgpu: false }));
test.setTimeout(900_000);

test("download before the first attention", async ({ playground, page }) => {
  const sizes: Promise<[string, number]>[] = [];
  page.context().on("requestfinished", (request) => {
    sizes.push(request.sizes().then((size) => [new URL(request.url()).pathname, size.responseBodySize]));
  });
  await playground.open("?backend=cpu", "A text with zymurgic words needs the table too.");
  const { "/model-table.r2a": table, ...first } = Object.fromEntries(await Promise.all(sizes));
  console.log({
    ...first,
    total: Object.values(first).reduce((sum, bytes) => sum + bytes),
    afterwards: table,
  });
});

/** From each real pointer event's time stamp to the end of the frame that draws its attention. */
function timeMoves(page: Page): Promise<void> {
  return page.locator(".highlighter").evaluate((words) => {
    const painted = () =>
      new Promise((done) =>
        requestAnimationFrame(() => scheduler.postTask(() => done(0), { priority: "user-blocking" })),
      );
    let start = 0;
    addEventListener(
      "pointermove",
      (event) => {
        start = event.timeStamp;
      },
      true,
    );
    new MutationObserver(async () => {
      if (words.ariaBusy !== "false") return;
      const from = start;
      await painted();
      words.dataset.latency = String(performance.now() - from);
    }).observe(words, { attributeFilter: ["aria-busy"] });
  });
}

for (const slowdown of [1, 4]) {
  for (const words of [200, 5000]) {
    test(`pointer to paint at ${words} words, with the CPU slowed ${slowdown} times`, async ({
      playground,
      page,
    }) => {
      await playground.open("?backend=cpu", SENTENCE.repeat(words / 10));
      await playground.highlighter.scrollIntoViewIfNeeded();
      const points = await Promise.all(Array.from({ length: 52 }, (_, word) => playground.point(word)));
      await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", {
        rate: slowdown,
      });
      await page.mouse.move(points[0].x, points[0].y);
      await page.mouse.down();
      await playground.settled();
      await timeMoves(page);
      const times = [];
      for (const { x, y } of points.slice(1)) {
        await playground.highlighter.evaluate((words) => delete words.dataset.latency);
        // A pointer is not in step with the frames.
        await page.waitForTimeout(20 + Math.random() * 17);
        await page.mouse.move(x, y);
        await page.waitForTimeout(60 * slowdown);
        times.push(Number(await page.locator("[data-latency]").getAttribute("data-latency")));
      }
      await page.mouse.up();
      await playground.expectWeights([0, 51]);
      const [middle, slow] = [
        median(times),
        times.toSorted((a, b) => a - b)[Math.floor(0.95 * times.length)],
      ];
      console.log(
        JSON.stringify({ words, slowdown, median: middle.toFixed(1), percentile95: slow.toFixed(1) }),
      );
    });
  }
}

test("memory over 1,000 items", async ({ server, annotator, page }) => {
  // Each wasm module's memory is noted as it starts, in the page and in its worker.
  const note = `{ const original = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = async (...values) => {
      const made = await original(...values); self.wasmMemory = made.instance.exports.memory; return made;
    }; }`;
  await page.addInitScript(note);
  await page.context().route("**/worker.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: note + (await response.text()) });
  });
  await annotator.start(server.project(Array.from({ length: 1002 }, (_, item) => review(item))));
  const tools = await page.context().newCDPSession(page);
  for (let item = 1; item <= 1000; item++) {
    await page.waitForFunction(
      (title) =>
        document.querySelector("h1")?.textContent === title &&
        document.querySelector("[data-weight]") !== null,
      `Text ${item}`,
    );
    await annotator.press("Space", "1", "Control+Enter");
    if (![100, 400, 1000].includes(item)) continue;
    await annotator.at(`Text ${item + 1}`);
    await tools.send("HeapProfiler.collectGarbage");
    const size = "wasmMemory.buffer.byteLength / 1e6";
    const [pageWasm, workerWasm] = [await page.evaluate(size), await page.workers()[0].evaluate(size)];
    const heap = (await tools.send("Runtime.getHeapUsage")).usedSize / 1e6;
    console.log(
      JSON.stringify({ item, pageWasm, workerWasm, heap, ...(await tools.send("Memory.getDOMCounters")) }),
    );
  }
  await expect(annotator.title).toHaveText("Text 1001");
});
