// A sheet that would take hours, and the quicker classifier that the console offers for it.
import { chromium, expect, test } from "./fixtures";

test.use(chromium({ webgpu: false }));

const review = (number: number) => `Visit ${number} was ${number % 2 ? "awful" : "lovely"}`;

test("a slow sheet offers a distilled classifier, and each sheet names its own", async ({
  server,
  owner,
  page,
}) => {
  const project = server.project(Array.from({ length: 1000 }, (_, number) => review(number)));
  const answer = (number: number) => ({
    text: review(number),
    label: number % 2 ? "bad" : "good",
    annotator: "ann",
  });
  const rows = Array.from({ length: 30 }, (_, number) => answer(1000 + number));
  project.import(rows);
  await project.api("POST", "/jobs", { kind: "classifier", method: "svm" });
  await owner.open(project, "Train");
  await owner.job("classifier");
  await owner.tab("Use");
  await expect(page.getByText("This classifier needs under a minute for all the texts.")).toBeVisible();
  await expect(owner.button("Distil it first")).toBeHidden();
  await owner.button("Make the sheet").click();
  await expect(await owner.job("labels")).toContainText("Its classifier was svm, trained on 30 annotations.");

  // As if the first classifier took ten seconds for a text.
  await page.route("**/jobs", async (route) => {
    if (route.request().method() !== "GET") return route.fallback();
    const jobs = await (await route.fetch()).json();
    jobs.at(-1).result.texts_a_second = 0.1;
    await route.fulfill({ json: jobs });
  });
  await page.reload();
  await expect(page.getByText("This classifier needs about 3 hours")).toBeVisible();
  await owner.button("Distil it first").click();
  await expect(page.getByText("The latest classifier is svm, distilled")).toBeVisible({ timeout: 300_000 });
  await expect(owner.button("Distil it first")).toBeHidden();
  await owner.button("Make the sheet").click();
  await expect(page.locator("[data-kind=labels]")).toContainText([
    "Its classifier was svm, distilled, trained",
    "Its classifier was svm, trained",
  ]);
  await owner.tab("Train");
  await expect(await owner.job("classifier")).toContainText('that svm labels "bad"');
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
