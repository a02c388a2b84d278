// Prints the pages' download, their time from pointer to paint, and their memory over a long batch.
import { setTimeout } from "node:timers/promises";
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

/** For each word that the pointer enters: from that event's time stamp to the end of the frame that draws its attention. */
function timeEntries(page: Page): Promise<void> {
  return page.locator(".highlighter").evaluate((words) => {
    const [times, entries]: number[][] = [[], []];
    let latest = 0;
    for (const name of ["pointerrawupdate", "pointermove"]) {
      addEventListener(
        name,
        (event) => {
          latest = event.timeStamp;
        },
        true,
      );
    }
    new MutationObserver(() => entries.push(latest)).observe(words, {
      subtree: true,
      attributeFilter: ["aria-selected"],
    });
    new MutationObserver(() => {
      const answered = words.ariaBusy === "false" ? entries.splice(0) : [];
      const note = () => {
        times.push(...answered.map((start) => performance.now() - start));
        document.body.dataset.times = JSON.stringify(times);
      };
      requestAnimationFrame(() => scheduler.postTask(note, { priority: "user-blocking" }));
    }).observe(words, { attributeFilter: ["aria-busy"] });
  });
}

/** A mouse reports 125 times a second. It crosses a word in ten reports, or else jumps to each and rests there. */
const MOVES = { steady: { reports: 10, pause: 8 }, jumping: { reports: 1, pause: 80 } };

for (const [move, slowdown] of [
  ["steady", 1],
  ["steady", 4],
  ["jumping", 1],
] as const) {
  for (const words of [200, 5000]) {
    test(`pointer to paint: ${move}, ${words} words, CPU slowed ${slowdown} times`, async ({
      playground,
      page,
    }) => {
      await playground.open("?backend=cpu", SENTENCE.repeat(words / 10));
      await playground.highlighter.scrollIntoViewIfNeeded();
      const points = await Promise.all(Array.from({ length: 102 }, (_, word) => playground.point(word)));
      const tools = await page.context().newCDPSession(page);
      await tools.send("Emulation.setCPUThrottlingRate", { rate: slowdown });
      await page.mouse.move(points[0].x, points[0].y);
      await page.mouse.down();
      await playground.settled();
      await timeEntries(page);
      const [{ reports, pause }, sent] = [MOVES[move], [] as Promise<unknown>[]];
      for (const { x, y } of points.slice(1)) {
        for (let report = 0; report < reports; report++) {
          // Not awaited, for a mouse does not wait for the page.
          sent.push(
            tools.send("Input.dispatchMouseEvent", {
              type: "mouseMoved",
              x: x + report / 2,
              y,
              button: "left",
            }),
          );
          await setTimeout(pause * (0.8 + 0.4 * Math.random()));
        }
      }
      await Promise.all(sent);
      await page.mouse.up();
      await playground.expectWeights([0, 101]);
      const times: number[] = JSON.parse((await page.locator("body").getAttribute("data-times")) ?? "");
      const slow = times.toSorted((a, b) => a - b)[Math.floor(0.95 * times.length)];
      console.log(
        JSON.stringify({
          timed: times.length,
          median: median(times).toFixed(1),
          percentile95: slow.toFixed(1),
        }),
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
    if (item % 100 > 0) continue;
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
