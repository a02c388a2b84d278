// The tour in front of a class: it fits the projector, and a key, a reload or a link loses nothing.
import { readFileSync } from "node:fs";
import { chromium, expect, test } from "./fixtures";

test.use({ ...chromium({ webgpu: false }), viewport: { width: 1280, height: 720 } });

const FIGURES = JSON.parse(readFileSync("../static/classroom.json", "utf8"));
const FIFTEEN_WORDS =
  "The extraordinarily unhelpful waiter brought our starters long after everybody else had finished their desserts ";

test("the panes of a long text scroll as one", async ({ classroom, page }) => {
  await classroom.open("r2a", FIFTEEN_WORDS.repeat(10));
  await classroom.button("Present").click();
  await expect(classroom.button("Present")).toHaveAttribute("aria-pressed", "true");
  for (const [view, top] of [
    ["r2a", 60],
    ["highlight", 20],
  ] as const) {
    await classroom.view(view).highlighter.evaluate((text, top) => text.scrollTo(0, top), top);
    await expect
      .poll(() => page.locator(".highlighter").evaluateAll((texts) => texts.map((text) => text.scrollTop)))
      .toEqual([top, top, top]);
  }
});

test("with a long text, every live slide and stage fits the projector", async ({
  classroom,
  page,
  server,
}) => {
  await page.goto(server.ownerLink);
  await expect(classroom.button("Sign out")).toBeVisible();
  await classroom.open("1", FIFTEEN_WORDS.repeat(5));
  await classroom.button("Present").click();
  const expectFit = async () => {
    await classroom.settled();
    expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBe(720);
    for (const card of await classroom.slide.locator(".card").all()) {
      expect(await card.evaluate((own) => own.scrollHeight - own.clientHeight)).toBeLessThan(2);
    }
  };
  for (const slide of ["highlight", "r2a", "questions"]) {
    await classroom.expectSlide(slide);
    await expectFit();
    await page.keyboard.press("PageDown");
  }
  await expect(page.locator("[data-piece]").first()).toBeVisible();
  await expectFit();
  await page.getByRole("button", { name: "Encoder states" }).click();
  await expect(page.getByLabel("Unit")).toBeInViewport({ ratio: 1 });
  await expectFit();
  await page.keyboard.press("PageDown");
  await classroom.expectSlide("what-if");
  await expectFit();
  await classroom.button("6 Class").click();
  await expect(classroom.button("Start the class")).toBeInViewport({ ratio: 1 });
  await classroom.button("Start the class").click();
  await expect(classroom.view("highlights").word(74)).toBeAttached();
  await expectFit();
});

test("Ctrl+Z undoes the last highlight, on either side", async ({ classroom, page }) => {
  await classroom.open("questions");
  const [first, second] = [classroom.view("first"), classroom.view("second")];
  const before = [await first.marked(), await second.marked()];
  await first.drag(0, 1);
  await second.drag(9, 10);
  await page.keyboard.press("Control+z");
  await expect.poll(() => second.marked()).toEqual(before[1]);
  expect(await first.marked()).not.toEqual(before[0]);
  await page.keyboard.press("Control+z");
  await expect.poll(() => first.marked()).toEqual(before[0]);
});

test("a double click presents, and a reload goes on presenting", async ({ classroom, page }) => {
  await classroom.open("1");
  await classroom.button("Present").dblclick();
  await expect(classroom.text).toBeHidden();
  await page.reload();
  await expect(classroom.button("Present")).toHaveAttribute("aria-pressed", "true");
});

test("presenting from the page's end shows the slide", async ({ classroom, page }) => {
  await classroom.open("r2a", FIFTEEN_WORDS.repeat(5));
  await classroom.text.blur();
  await page.locator("footer").scrollIntoViewIfNeeded();
  await page.waitForFunction(() => document.documentElement.style.minHeight !== "");
  await page.keyboard.press("p");
  await expect(classroom.slide).toBeInViewport({ ratio: 1 });
});

test("a link holds step 5's task, and the other slides' choices", async ({ classroom, page }) => {
  const { task } = FIGURES.curves.at(-1);
  expect(task).not.toBe(FIGURES.curves[0].task);
  await classroom.open("what-if");
  await page.getByLabel("Shift").fill("3");
  await classroom.button("5 Payoff").click();
  await classroom.button("Labels").click();
  await classroom.button(task).click();
  await page.context().grantPermissions(["clipboard-read"]);
  await classroom.button("Copy link").click();
  await expect(page.getByText("Link copied.")).toBeVisible();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await page.goto("about:blank");
  await page.goto(link);
  await expect(classroom.slide).toContainText(`Test accuracy on ${task}`);
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await expect(page.getByLabel("Shift")).toHaveValue("3");
});

test("a clicker turns the page from a field, and what was typed there stays", async ({
  classroom,
  page,
  server,
}) => {
  await page.goto(server.ownerLink);
  await expect(classroom.button("Sign out")).toBeVisible();
  await classroom.open("class");
  await page.getByLabel("What to judge it on").fill("manners");
  await page.getByLabel("Labels, with commas").fill("rude, kind");
  await page.keyboard.press("PageUp");
  await classroom.expectSlide("annotators");
  await classroom.text.focus();
  await page.keyboard.press("PageDown");
  await expect(page.getByLabel("What to judge it on")).toHaveValue("manners");
  await expect(page.getByLabel("Labels, with commas")).toHaveValue("rude, kind");
});

test("a class that is ended elsewhere loses its code", async ({ classroom, page, server }) => {
  await page.goto(server.ownerLink);
  await expect(classroom.button("Sign out")).toBeVisible();
  await classroom.open("class");
  await page.getByLabel("What to judge it on").fill("elsewhere");
  await classroom.button("Start the class").click();
  await expect(page.locator(".qr")).toBeVisible();
  const projects: { name: string }[] = await server.call("GET", "projects", server.ownerLink.split("=")[1]);
  const name = projects.find((project) => project.name.includes("elsewhere"))?.name ?? "";
  server.run("project", "set", name, "--state", "closed");
  await expect(classroom.slide).toContainText("Ended: elsewhere");
  await expect(page.locator(".qr")).toHaveCount(0);
});

test("a saved picture's brackets face as they do on the page", async ({ classroom, page }) => {
  await classroom.open("1", "החדר (קטן) אבל good [very] clean נקי");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    classroom.button("Save as SVG").click(),
  ]);
  const source = readFileSync(await download.path(), "utf8");
  await page.goto("about:blank");
  await page.setContent(source);
  // A bracket is mirrored where it starts on its right.
  const mirrored = await page.locator("text").evaluateAll((texts) =>
    (texts as SVGTextElement[]).flatMap((text) => {
      const place = text.textContent.search(/[()[\]]/);
      if (place < 0 || text.textContent.length > 3) return [];
      const isMirrored = text.getStartPositionOfChar(place).x > text.getEndPositionOfChar(place).x;
      return [`${text.textContent[place]} ${isMirrored}`];
    }),
  );
  expect(mirrored.slice(0, 4)).toEqual(["( true", ") true", "[ false", "] false"]);
});
