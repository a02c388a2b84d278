// The playground stays still, acts once, speaks where one is looking, and loses no typed text.
import { chromium, expect, PHONE, test } from "./fixtures";

test.use(chromium({ webgpu: false }));

const TYPED = "the soup was cold";
const TOO_LONG = "word ".repeat(200_001);

for (const [name, screen] of Object.entries({ desktop: {}, phone: PHONE })) {
  test.describe(`on a ${name}`, () => {
    test.use(screen);

    test("no control moves as the model, a text, a hint or a notice comes", async ({ playground, page }) => {
      const places = () =>
        page.locator("a, button, textarea").evaluateAll((controls) =>
          controls.map((control) => {
            const { x, y } = control.getBoundingClientRect();
            return [control.textContent, Math.round(x), Math.round(y + scrollY)];
          }),
        );
      const model = page.waitForRequest("**/model-start.r2a");
      await page.route("**/model-start.r2a", () => {});
      await page.goto(`${playground.origin}/playground`);
      await model;
      await expect(playground.text).toBeVisible();
      const before = await places();
      await page.unrouteAll();
      await playground.open();
      expect(await places()).toEqual(before);
      for (const button of ["Hotel", "Clear"]) {
        await playground.button(button).click();
        await playground.settled();
        expect(await places()).toEqual(before);
      }
      for (const text of ["", "The staff were rude. ".repeat(100), "部屋は清潔でした"]) {
        await playground.text.fill(text);
        await playground.settled();
        expect(await places()).toEqual(before);
      }
      await expect(page.getByRole("status")).not.toBeEmpty();
    });
  });
}

test("a double click on an example is one step to undo", async ({ playground }) => {
  await playground.open("", TYPED);
  await playground.button("Hotel").dblclick();
  await playground.button("Undo").click();
  await expect(playground.text).toHaveValue(TYPED);
});

test("a text that Undo took away comes back with Redo", async ({ playground, page }) => {
  await playground.open("", TYPED);
  await playground.drag(1, 3);
  await playground.button("Undo").dblclick();
  await expect(playground.text).not.toHaveValue(TYPED);
  await playground.button("Redo").click();
  await page.keyboard.press("Control+Shift+Z");
  await expect(playground.text).toHaveValue(TYPED);
  await playground.expectWeights([1, 3]);
  await expect(playground.button("Redo")).toBeDisabled();
});

test("a text past the limit is refused beside its box, and comes back after an example", async ({
  playground,
  page,
}) => {
  await playground.open("", TOO_LONG);
  await expect(page.locator(".editor").getByRole("alert")).toContainText("the limit is");
  await playground.button("Hotel").click();
  await playground.button("Undo").click();
  await expect(page.getByRole("alert")).toContainText("the limit is");
  expect((await playground.text.inputValue()).length).toBe(TOO_LONG.length);
});

test("a typed text and its highlight outlast a reload, and a visit to the tour", async ({
  playground,
  page,
}) => {
  await playground.open("", TYPED);
  await playground.drag(1, 3);
  await page.reload();
  await expect(playground.text).toHaveValue(TYPED);
  await page.getByRole("link", { name: "Take the tour" }).click();
  await page.waitForURL("**/classroom*");
  await page.goBack();
  await expect(playground.text).toHaveValue(TYPED);
  await playground.expectWeights([1, 3]);
});

test("the switch goes back to the CPU where there is no WebGPU, and says why", async ({
  playground,
  page,
}) => {
  await playground.open("", TYPED);
  await playground.label("WebGPU").dblclick();
  await expect(page.getByRole("status")).toContainText("this browser offers no adapter");
  await expect(playground.label("CPU")).toBeChecked();
  await playground.drag(1, 3);
  await playground.expectWeights([1, 3]);
});
