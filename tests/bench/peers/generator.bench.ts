// Times highlight to attention beside onnxruntime-web, turn about, in one Chromium.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { BrowserContext, Page } from "@playwright/test";
import { chromium, expect, test } from "../../browser/fixtures";
import { median, spread } from "../figures";
import { SENTENCE } from "../review";

test.use(chromium({ webgpu: true }));

const PEERS = process.env.PEERS ?? "";
const [LENGTHS, ROUNDS, TOGGLES] = [[50, 200, 2000], 7, 41];
/** They give both sides a clock of 5 microseconds, and the peer its threads. */
const ISOLATED = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

/** A page on which `toggle(pieces)` marks or unmarks the first word, and gives the time and the attention. */
async function openPeer(context: BrowserContext, origin: string, threads: number): Promise<Page> {
  const page = await context.newPage();
  await page.goto(`${origin}/peer/`);
  await page.evaluate(`(async () => {
    const ort = await import("./ort.wasm.min.mjs");
    ort.env.wasm.numThreads = ${threads};
    const session = await ort.InferenceSession.create("generator.onnx", { graphOptimizationLevel: "all" });
    const texts = {};
    self.toggle = async (pieces) => {
      const inputs = texts[pieces] ??= new Float32Array(await (await fetch("inputs-" + pieces + ".bin")).arrayBuffer());
      const start = performance.now();
      inputs[100] = 1 - inputs[100];
      for (let piece = 0; piece < pieces; piece += 10) inputs[102 * piece + 101] = inputs[100] * 10 / pieces;
      const { attention } = await session.run({ inputs: new ort.Tensor(inputs, [pieces, 1, 102]) });
      return [performance.now() - start, attention.data];
    };
  })()`);
  return page;
}

/** Back to back, which keeps its caches warmer than a drag would. */
function timePeer(page: Page, pieces: number): Promise<{ times: number[]; attention: number[] }> {
  return page.evaluate(`(async () => {
    const results = [];
    for (let count = 0; count < ${TOGGLES}; count++) results.push(await toggle(${pieces}));
    return { times: results.map(([time]) => time), attention: [...results.at(-1)[1]] };
  })()`);
}

/** The worker's own times, for real key presses. */
function timeOurs(page: Page): Promise<number[]> {
  return page.locator(".highlighter").evaluate(async (words, toggles) => {
    const times = [];
    for (let count = 0; count < toggles; count++) {
      await new Promise<void>((done) => {
        const observer = new MutationObserver(
          () => words.ariaBusy === "false" && done(observer.disconnect()),
        );
        observer.observe(words, { attributeFilter: ["aria-busy"] });
        words.dispatchEvent(new KeyboardEvent("keydown", { key: " ", bubbles: true }));
      });
      await new Promise(requestAnimationFrame);
      times.push(Number(document.querySelector<HTMLElement>("[data-milliseconds]")?.dataset.milliseconds));
    }
    return times;
  }, TOGGLES);
}

test("the generator beside onnxruntime-web", async ({ playground, page, context, server }) => {
  const texts = LENGTHS.map((pieces) => SENTENCE.repeat(pieces / 10));
  execFileSync(join(PEERS, "bin/python"), [
    "-B",
    "bench/peers/onnx_generator.py",
    "../static/default.r2a",
    server.folder,
    ...texts,
  ]);
  await context.route("**", async (route) => {
    const name = route.request().url().split("/peer/")[1];
    if (name === "") return route.fulfill({ body: "", contentType: "text/html", headers: ISOLATED });
    const folder = name?.startsWith("ort") ? join(PEERS, "node_modules/onnxruntime-web/dist") : server.folder;
    if (name) return route.fulfill({ path: join(folder, name), headers: ISOLATED });
    const response = await route.fetch();
    return route.fulfill({ response, headers: { ...response.headers(), ...ISOLATED } });
  });
  const peers = [await openPeer(context, server.origin, 1), await openPeer(context, server.origin, 0)];
  await playground.open("?backend=cpu");
  console.log("| Tokens | r2a, ms | onnxruntime-web, ms | r2a's share of its time |\n|---|---|---|---|");
  for (const [place, pieces] of LENGTHS.entries()) {
    await playground.text.fill("");
    await playground.text.fill(texts[place]);
    await playground.settled();
    const [ours, theirs]: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      await page.bringToFront();
      ours.push(median(await timeOurs(page)));
      const times = [];
      for (const peer of peers) {
        await peer.bringToFront();
        const result = await timePeer(peer, pieces);
        expect(await playground.weightError(result.attention)).toBeLessThan(1e-5);
        times.push(median(result.times));
      }
      theirs.push(Math.min(...times));
    }
    const ratios = spread(ours.map((time, round) => time / theirs[round]));
    console.log(`| ${pieces} | ${median(ours).toFixed(3)} | ${median(theirs).toFixed(3)} | ${ratios} |`);
  }
});

test("WebGPU's calls for one highlight", async ({ playground }) => {
  await playground.open("?backend=webgpu");
  for (const pieces of LENGTHS) {
    await playground.text.fill(SENTENCE.repeat(pieces / 10));
    await playground.button("Clear").click({ force: true });
    await playground.settled();
    const calls = await playground.gpuCalls(1);
    console.log(JSON.stringify({ pieces, ...calls, difference: await playground.expectWeights([1, 1]) }));
  }
});
