// Step 5 of the tour: two classifiers, fitted in the browser as the audience highlights.
import { chromium, expect, test } from "./fixtures";

test.use(chromium({ webgpu: false }));

test("highlights move one classifier and not the other, with no request, and a link holds them", async ({
  classroom,
  page,
}) => {
  await classroom.open("fit");
  const requests: string[] = [];
  page.context().on("request", (request) => requests.push(request.url()));
  const [alone, untaught] = await classroom.rightAnswers();
  expect(untaught).toBe(alone);
  const votes = () => Promise.all(["labels", "taught"].map((name) => classroom.view(name).weights()));
  const [first, second] = await votes();
  expect(second).toEqual(first);

  const training = classroom.view("training");
  await training.drag(12, 16);
  await expect(classroom.slide).toContainText("Now a negative one");
  const [same, moved] = await votes();
  expect(same).toEqual(first);
  expect(moved).not.toEqual(first);
  await page.keyboard.press("Control+z");
  await expect.poll(votes).toEqual([first, first]);

  await classroom.suggestAll();
  const taught = await classroom.rightAnswers();
  expect([taught[0], taught[1] >= alone + 3]).toEqual([alone, true]);
  await expect(page.locator("[data-classifier=taught] [data-verdict=right]")).toHaveCount(taught[1]);
  await page.locator("[data-classifier=labels] [data-verdict=wrong]").last().click();
  await expect(page.locator("[data-view=labels] h2")).toContainText("wrong");
  // Chromium asks for the icon again when the address changes.
  expect(requests.filter((url) => !url.endsWith("icon.svg"))).toEqual([]);

  await classroom.button("1").click();
  await expect.poll(() => training.marked()).toEqual([11, 12, 13, 14, 15, 16]);
  await classroom.button("Copy link").click();
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  await expect.poll(() => classroom.rightAnswers()).toEqual(taught);
  expect(await training.marked()).toEqual([11, 12, 13, 14, 15, 16]);
});

test("on a wide projector, no text is cut off", async ({ classroom, page }) => {
  await page.setViewportSize({ width: 1366, height: 768 });
  await classroom.open("fit");
  await classroom.button("Present").click();
  const hidden = () =>
    page
      .locator(".pane, .highlighter")
      .evaluateAll((all) => Math.max(...all.map((own) => own.scrollHeight - own.clientHeight)));
  for (const button of await page.locator("[data-classifier=labels] button").all()) {
    await button.click();
    await expect(button).toHaveAttribute("aria-pressed", "true");
    expect(await hidden()).toBeLessThan(3);
  }
});
