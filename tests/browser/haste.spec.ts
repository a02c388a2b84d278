// A second press, or a notice, marks no word that the worker did not mean.
import type { Annotator } from "./annotator";
import { chromium, expect, PHONE, test } from "./fixtures";

test.use({ ...chromium({ webgpu: false }), ...PHONE, serviceWorkers: "block" });

/** Long enough that its words come to lie where the short text's Submit was. */
const LONG = "flat and stale beer with thin head ".repeat(30);

const PRESSES: Record<string, (worker: Annotator, x: number, y: number) => Promise<void>> = {
  click: (worker, x, y) => worker.page.mouse.click(x, y),
  tap: (worker, x, y) => worker.page.touchscreen.tap(x, y),
  Enter: (worker) => worker.press("Enter"),
  Space: (worker) => worker.press("Space"),
};

for (const [name, press] of Object.entries(PRESSES)) {
  test(`a double ${name} on Submit leaves the next text unmarked`, async ({ server, annotator, page }) => {
    await annotator.start(server.project(["flat", LONG, "last"], "--attention", "off"));
    await annotator.holds(2);
    await annotator.label("bad").check();
    await annotator.button("Submit").focus();
    const box = await annotator.button("Submit").boundingBox();
    if (!box) throw new Error("Submit is not shown");
    // The two halves are then a double press however slow this machine is.
    await page.evaluate(() =>
      Object.defineProperty(Event.prototype, "timeStamp", { value: 0, configurable: true }),
    );
    const again = () => press(annotator, box.x + 10, box.y + box.height / 2);
    await again();
    await annotator.at("Text 2");
    await again();
    expect(await annotator.marked()).toEqual([]);

    await page.evaluate(() => Object.defineProperty(Event.prototype, "timeStamp", { value: 900 }));
    await (name === "Enter" ? annotator.press("Space") : again());
    expect(await annotator.marked()).toHaveLength(1);
  });
}

// At the page's top a notice would push the words down, and at its end a page that shrank would scroll.
for (const first of [0, 200]) {
  test(`a drag from word ${first} keeps its words while the connection's notice goes`, async ({
    server,
    annotator,
    page,
  }) => {
    await annotator.start(server.project(["flat", LONG, "last"], "--attention", "off"));
    await annotator.holds(2);
    await page.route("**/api/**", (route) => route.abort());
    await annotator.submit();
    await expect(annotator.pending).toContainText("Pending");
    if (first > 0) await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await annotator.moveTo(first);
    await page.mouse.down();
    const end = await annotator.point(first + 3);
    await page.unrouteAll();
    await expect(annotator.pending).toBeEmpty();
    await page.mouse.move(end.x, end.y, { steps: 4 });
    await page.mouse.up();
    expect(await annotator.marked()).toEqual([0, 1, 2, 3].map((word) => first + word));
  });
}

test("the tour's words stay where they are when its model arrives", async ({ classroom, page }) => {
  const held = page.waitForRequest("**/model-table.r2a");
  await page.route("**/model-table.r2a", () => {});
  await page.goto(`${classroom.origin}/classroom`);
  await held;
  const before = await classroom.view("highlight").point(0);
  await page.unrouteAll();
  await page.reload();
  await expect(classroom.button("noise")).toBeVisible();
  expect(await classroom.view("highlight").point(0)).toEqual(before);
});
