import { AxeBuilder } from "@axe-core/playwright";
import { chromium, expect, test } from "./fixtures";
import { REVIEW } from "./playground";

test.use(chromium({ webgpu: false }));

test("a click removes a highlight, and undo brings it back", async ({ playground, page }) => {
  await playground.open("", REVIEW);
  await playground.drag(1, 2);
  await playground.drag(5, 8);
  await playground.word(7).click();
  expect(await playground.marked()).toEqual([1, 2]);
  await page.getByRole("button", { name: "Clear" }).click();
  await playground.expectWeights();
  await page.getByRole("button", { name: "Undo" }).click({ clickCount: 2 });
  await playground.expectWeights([1, 2], [5, 8]);
});

test("the keyboard does the whole job", async ({ playground }) => {
  await playground.open("", "warm flat beer today");
  const press = async (...keys: string[]) => {
    for (const key of keys) await playground.highlighter.press(key);
    return playground.marked();
  };
  expect(await press("Shift+ArrowRight", "End", "Space")).toEqual([0, 1, 3]);
  expect(await press("Home", "Delete")).toEqual([3]);
  expect(await press("Control+z")).toEqual([0, 1, 3]);
  await playground.expectWeights([0, 1], [3, 3]);
  await playground.text.fill("aa aa aa\naa aa aa\naa");
  expect(await press("ArrowRight", "ArrowDown", "Space", "ArrowDown", "ArrowUp", "Space")).toEqual([3, 4]);
});

test("typing keeps the highlight, and an example brings its own", async ({ playground, page }) => {
  await playground.open("", "the soup was cold and late");
  await playground.drag(1, 3);
  await playground.text.press("Control+Home");
  await playground.text.pressSequentially("Sadly, ");
  await playground.expectWeights([3, 5]);
  await page.getByRole("button", { name: "Food" }).click();
  await playground.expectWeights([0, 6]);
});

test("a paste keeps the untouched words' highlight, and one that costs it can be undone", async ({
  playground,
  page,
}) => {
  await playground.open("", "the soup was cold.");
  await playground.drag(1, 3);
  await playground.text.press("Control+End");
  await page.keyboard.insertText(" And nobody came to ask how it was.");
  await playground.expectWeights([1, 3]);
  await playground.text.press("Control+a");
  await page.keyboard.type("new");
  await playground.button("Undo").click();
  await expect(playground.text).toHaveValue("the soup was cold. And nobody came to ask how it was.");
  await playground.expectWeights([1, 3]);
});

test("Ctrl+Z undoes Clear, and an example that replaced a typed text", async ({ playground, page }) => {
  await playground.open("", "the soup was cold");
  await playground.drag(1, 3);
  for (const name of ["Clear", "Hotel"]) {
    await page.getByRole("button", { name }).click();
    await page.keyboard.press("Control+z");
    await expect(playground.text).toHaveValue("the soup was cold");
    await playground.expectWeights([1, 3]);
  }
});

test("a long paste leaves its first words in sight", async ({ playground }) => {
  await playground.open("", "The staff were very rude to us. ".repeat(60));
  await expect(playground.word(0)).toBeInViewport({ ratio: 0.9 });
});

test("markup stays text, and an empty text is no error", async ({ playground, page }) => {
  const markup = '<img src=x onerror="alert(1)"> &amp; חדר נקי';
  await playground.open("", markup);
  await expect(playground.highlighter).toHaveText(markup);
  await playground.text.fill("");
  await playground.settled();
  await expect(playground.words).toHaveCount(0);
  await expect(page.getByRole("alert")).toBeEmpty();
});

test("50,000 words get their weights, and a text past the limit a message", async ({ playground, page }) => {
  await playground.open("", "the soup was cold ".repeat(12_500));
  await playground.drag(1, 3);
  await playground.expectWeights([1, 3]);
  await playground.text.fill("word ".repeat(200_001));
  await expect(page.getByRole("alert")).toContainText("the limit is 1000000");
  await playground.text.fill(REVIEW);
  await playground.expectWeights();
  await expect(page.getByRole("alert")).toBeEmpty();
});

for (const colorScheme of ["light", "dark"] as const) {
  test.describe(`on a phone, ${colorScheme}`, () => {
    test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, colorScheme });

    test("touch marks words, nothing overflows and axe finds nothing", async ({ playground, page }) => {
      await playground.open("", REVIEW);
      await playground.word(16).tap();
      await playground.swipe(0, 1, 2);
      await expect.poll(() => playground.marked()).toEqual([0, 1, 2, 16]);
      await playground.expectWeights([0, 2], [16, 16]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
      expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    });
  });
}
