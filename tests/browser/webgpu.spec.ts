import type { Page } from "@playwright/test";
import { chromium, expect, test } from "./fixtures";
import { REVIEW } from "./playground";

test.use(chromium({ webgpu: true }));

for (const backend of ["webgpu", "cpu"]) {
  test(`on ${backend}, weights follow a drag, equal r2a attend and need no network`, async ({
    playground,
    page,
  }) => {
    await playground.open(`?backend=${backend}`, REVIEW);
    const requests: string[] = [];
    page.context().on("request", (request) => requests.push(request.url()));
    await playground.expectWeights();

    await playground.moveTo(9);
    await page.mouse.down();
    await playground.moveTo(11);
    await playground.expectWeights([9, 11]);
    await playground.moveTo(16);
    await page.mouse.up();
    await playground.expectWeights([9, 16]);
    await playground.drag(2, 0);
    await playground.expectWeights([0, 2], [9, 16]);

    await expect(playground.backend).toHaveAttribute("data-backend", backend);
    await expect(page.locator("[data-milliseconds]")).toHaveText(/^\d+\.\d ms$/);
    expect(requests).toEqual([]);
  });
}

test("a highlight takes at most 4 dispatches and one read-back, at any length", async ({ playground }) => {
  await playground.open("?backend=webgpu");
  for (const words of [1, 200, 2001]) {
    await playground.text.clear();
    await playground.text.fill("good ".repeat(words));
    await playground.settled();
    const { dispatches, readBacks } = await playground.gpuCalls(0);
    expect(dispatches).toBeGreaterThan(0);
    expect(dispatches).toBeLessThanOrEqual(4);
    expect(readBacks).toBe(1);
    await playground.expectWeights([0, 0]);
  }
});

test("losing the device moves to the CPU with the highlight kept", async ({ playground, page }) => {
  await playground.open("?backend=webgpu", REVIEW);
  const worker = await playground.gpuWorker();
  await worker.evaluate(`{
    const original = GPUDevice.prototype.createCommandEncoder;
    GPUDevice.prototype.createCommandEncoder = function (options) { self.device = this; return original.call(this, options); };
  }`);
  await playground.drag(9, 11);
  await expect(playground.backend).toHaveAttribute("data-backend", "webgpu");
  await worker.evaluate("setTimeout(() => device.destroy())");
  await expect(playground.backend).toHaveAttribute("data-backend", "cpu");
  await expect(page.getByRole("status")).toContainText("the GPU device was lost");
  await playground.expectWeights([9, 11]);
  await playground.drag(1, 2);
  await playground.expectWeights([1, 2], [9, 11]);
});

test("a text too long for WebGPU goes to the CPU, and the next one comes back", async ({ playground }) => {
  await playground.open("?backend=webgpu", "ok ".repeat(17_000));
  await expect(playground.backend).toHaveAttribute("data-backend", "cpu");
  await playground.text.fill(REVIEW);
  await expect(playground.backend).toHaveAttribute("data-backend", "webgpu");
});

test("the switch moves between the backends with the highlight kept, and times both", async ({
  playground,
  page,
}) => {
  await page.addInitScript(adapterIsFallback(true));
  await playground.open("", REVIEW);
  await playground.drag(9, 11);
  const times = page.locator("[data-time-of]");
  await expect(times).toHaveText([/ ms$/, ""]);

  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.context().route("**/webgpu_worker_bg.wasm", (route) => held.then(() => route.continue()));
  await playground.label("WebGPU").check();
  await playground.drag(1, 2);
  await playground.expectWeights([1, 2], [9, 11]);
  await expect(playground.backend).toHaveAttribute("data-backend", "cpu");
  release();
  for (const [choice, backend] of [
    ["WebGPU", "webgpu"],
    ["CPU", "cpu"],
    ["WebGPU", "webgpu"],
  ]) {
    await playground.label(choice).check();
    await expect(playground.backend).toHaveAttribute("data-backend", backend);
    await playground.expectWeights([1, 2], [9, 11]);
    await expect(times).toHaveText([/ ms$/, / ms$/]);
  }
  await playground.label("Automatic").check();
  await expect(playground.backend).toHaveAttribute("data-backend", "cpu");
  await expect.poll(() => page.workers().length).toBe(1);
});

/** Has the page see the adapter as software or as hardware, whichever this machine's is. */
function adapterIsFallback(fallback: boolean): string {
  return `Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { get: () => ${fallback} })`;
}

test("a software adapter is not chosen unasked", async ({ playground, page }) => {
  await page.addInitScript(adapterIsFallback(true));
  await playground.open("", REVIEW);
  await playground.drag(9, 11);
  await playground.expectWeights([9, 11]);
  expect(page.workers()).toHaveLength(1);
});

/**
 * Has the page see a hardware adapter, and sets the Web Workers' clocks: the CPU takes no time, and each of WebGPU's
 * read-backs takes `self.cost` milliseconds. While `self.held` is a promise, a read-back waits for it.
 */
async function hardwareThatTakes(page: Page, milliseconds: number): Promise<void> {
  await page.addInitScript(adapterIsFallback(false));
  const clock = `{
    Object.assign(self, { cost: ${milliseconds}, clock: 0, readBacks: 0 });
    performance.now = () => clock;
    const original = GPUBuffer.prototype.mapAsync;
    GPUBuffer.prototype.mapAsync = async function (...values) {
      await self.held;
      await original.apply(this, values);
      clock += cost;
      readBacks += 1;
    };
  }`;
  await page.context().route("**/worker.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: clock + (await response.text()) });
  });
}

/** Resolves once the page has started its second Web Worker, which is WebGPU's, and stopped it again. */
function gpuStopped(page: Page): Promise<unknown> {
  return new Promise((resolve) => {
    let started = 0;
    page.on("worker", (worker) => ++started === 2 && worker.on("close", resolve));
  });
}

test("a slow hardware adapter is tried in the background, and never leads", async ({ playground, page }) => {
  await hardwareThatTakes(page, 100);
  const stopped = gpuStopped(page);
  await playground.open("", REVIEW);
  await playground.backend.evaluate((badge) => {
    const note = () => badge.dataset.backend === "webgpu" && document.body.setAttribute("data-has-led", "");
    new MutationObserver(note).observe(badge, { attributes: true });
  });
  let isStopped = false;
  stopped.then(() => {
    isStopped = true;
  });
  while (!isStopped) {
    await playground.word(1).click();
    await playground.settled();
  }
  await expect(page.locator("body")).not.toHaveAttribute("data-has-led");
  await expect(page.getByRole("status")).toBeEmpty();
});

test("a quick hardware adapter leads after its trial on each text, and until its first late answer", async ({
  playground,
  page,
}) => {
  await hardwareThatTakes(page, 5);
  const stopped = gpuStopped(page);
  await playground.open("", REVIEW);
  const backendOfClick = async () => {
    await playground.word(1).click();
    await playground.settled();
    return playground.backend.getAttribute("data-backend");
  };
  await expect.poll(backendOfClick).toBe("webgpu");
  const worker = await playground.gpuWorker();
  expect(await worker.evaluate("readBacks")).toBeGreaterThanOrEqual(5);

  await worker.evaluate("void (self.held = new Promise((release) => { self.release = release; }))");
  await playground.text.fill("the soup was cold");
  await playground.drag(2, 3);
  await playground.expectWeights([2, 3]);
  await expect(playground.backend).toHaveAttribute("data-backend", "cpu");
  await worker.evaluate("release()");
  await expect.poll(backendOfClick).toBe("webgpu");

  await worker.evaluate("self.cost = 50");
  expect([await backendOfClick(), await backendOfClick()]).toEqual(["webgpu", "cpu"]);
  await stopped;
});

test("WebGPU is not downloaded when the browser asks to save data", async ({ playground, page }) => {
  await page.addInitScript(adapterIsFallback(false));
  await page.addInitScript(`
    Object.defineProperty(NetworkInformation.prototype, "saveData", { get: () => true });
    const original = GPU.prototype.requestAdapter;
    GPU.prototype.requestAdapter = function () { return original.call(this).finally(() => { self.hasLooked = true; }); };
  `);
  const requests: string[] = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await playground.open("", REVIEW);
  await page.waitForFunction("self.hasLooked");
  await playground.drag(9, 11);
  await playground.expectWeights([9, 11]);
  expect(page.workers()).toHaveLength(1);
  expect(requests.filter((url) => url.includes("webgpu"))).toEqual([]);
});
