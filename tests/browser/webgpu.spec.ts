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

test("a hardware adapter takes over when warm, and hands back if it is slow", async ({
  playground,
  page,
}) => {
  await page.addInitScript(adapterIsFallback(false));
  await playground.open("", REVIEW);
  const clickUntil = (backend: string) =>
    expect(async () => {
      await playground.word(1).click();
      await playground.settled();
      expect(await playground.backend.getAttribute("data-backend")).toBe(backend);
    }).toPass();
  await clickUntil("webgpu");
  await (await playground.gpuWorker()).evaluate(`{
    const original = GPUBuffer.prototype.mapAsync;
    GPUBuffer.prototype.mapAsync = function (...values) {
      return original.apply(this, values).then(() => new Promise((done) => setTimeout(done, 50)));
    };
  }`);
  await clickUntil("cpu");
  await expect(page.getByRole("status")).toContainText("slower");
});
