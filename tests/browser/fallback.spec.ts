import { readFileSync } from "node:fs";
import { chromium, expect, test } from "./fixtures";
import { REVIEW } from "./playground";

test.use(chromium({ webgpu: false }));

for (const query of ["", "?backend=webgpu"]) {
  test(`with no adapter, /playground${query} falls back by itself`, async ({ playground, page }) => {
    const requests: string[] = [];
    page.context().on("request", (request) => requests.push(request.url()));
    await playground.open(query, REVIEW);
    await playground.drag(9, 16);
    await playground.expectWeights([9, 16]);
    await expect(playground.backend).toHaveAttribute("data-backend", "cpu");
    expect(
      requests.filter((url) => url.includes("webgpu_worker") || !url.startsWith(playground.origin)),
    ).toEqual([]);
  });
}

const bundle = readFileSync("../static/default.r2a");
const newer = Buffer.from(bundle.toString("latin1").replace('\\"version\\":1', '\\"version\\":9'), "latin1");

for (const [name, file, response, message] of [
  ["a cut-off bundle", "model.r2a", { body: bundle.subarray(0, 1e6) }, "cut off"],
  ["a newer bundle", "model.r2a", { body: newer }, "format version 9"],
  ["a missing bundle", "model.r2a", { status: 404 }, "answered 404"],
  ["a missing worker", "cpu_worker_bg.wasm", { status: 404 }, "worker did not load"],
] as const) {
  test(`${name} gets a message, and highlighting still works`, async ({ playground, page }) => {
    await page.context().route(`**/${file}`, (route) => route.fulfill(response));
    await playground.open("", REVIEW);
    await expect(page.getByRole("alert")).toContainText(message);
    await playground.drag(1, 2);
    expect(await playground.marked()).toEqual([1, 2]);
  });
}
