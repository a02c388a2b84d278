// A project's team in the console, and the page of a served classifier.
import type { Browser } from "@playwright/test";
import { Console } from "./console";
import { chromium, DEVICES, expect, test } from "./fixtures";
import { Server } from "./server";

test.use(chromium({ webgpu: false }));

/** In a browser of their own, in which every request must succeed. */
async function member(browser: Browser, link: string) {
  const page = await (await browser.newContext()).newPage();
  const refused: string[] = [];
  page.on("response", (response) => response.status() >= 400 && refused.push(response.url()));
  await page.goto(link);
  await page.getByRole("link", { name: /^Beer/ }).click();
  return { page, refused, view: new Console(page) };
}

test("a viewer reads every tab that they are shown, and a reviewer settles, until revoked", async ({
  server,
  owner,
  page,
  browser,
}) => {
  server.project(["another project's"]);
  const project = server.project(["stale beer"], "--overlap", "2");
  const answer = (label: string, annotator: string) => ({ id: "a", text: "flat beer", label, annotator });
  project.import([answer("good", "5f3a9c01"), answer("bad", "7be2d4a8")]);
  await owner.open(project, "Settings");
  const add = async (name: string, role: string) => {
    await owner.field("For whom").fill(name);
    await owner.field("They may").selectOption(role);
    await owner.button("Add to the team").dblclick();
    return owner.field(`Send this to ${name}.`).inputValue();
  };
  const viewer = await member(browser, await add("<b>Vic</b>", "viewer"));
  const link = await add("Rita", "reviewer");
  const reviewer = await member(browser, link);
  await owner.expectAccessible();

  const tabs = {
    Overview: "Progress",
    Browse: "stale beer",
    Live: "Cases found",
    Use: "no classifier",
    Figures: "Report",
    Disagreements: "from Worker",
  };
  await expect(viewer.page.locator(".tabs a:visible")).toHaveCount(6);
  for (const [tab, words] of Object.entries(tabs)) {
    await viewer.view.tab(tab);
    await expect(viewer.page.locator("main")).toContainText(words);
    await expect(viewer.page.locator("main")).not.toContainText(
      /5f3a9c01|Settle as|Export|Train a classifier|Make the sheet/,
    );
  }
  await reviewer.view.tab("Disagreements");
  await reviewer.view.button("bad").click();
  await expect(reviewer.page.getByText("Settled as bad")).toBeVisible();
  await reviewer.view.tab("Browse");
  await reviewer.page.getByRole("button", { name: /stale beer/ }).click();
  await reviewer.view.label("bad").check();
  await reviewer.view.button("Save").click();
  await expect(reviewer.page.getByText("from (reviewer Rita)")).toBeVisible();
  await expect(reviewer.view.button("Take my answer back")).toBeEnabled();
  expect([viewer.refused, reviewer.refused]).toEqual([[], []]);

  // An owner who tries the link is still the owner afterwards.
  await page.goto(link);
  await expect(page.locator(".projects li")).toHaveCount(1);
  await page.reload();
  await page.getByRole("link", { name: project.name, exact: true }).click();
  await owner.tab("Settings");
  await owner.confirm(owner.button("Revoke Rita"), "accept");
  await expect(owner.button("Revoke Rita")).toBeHidden();
  await reviewer.page.reload();
  await expect(reviewer.page.getByText("the owner has revoked it")).toBeVisible();
});

for (const [name, device] of DEVICES) {
  test.describe(name, () => {
    test.use(device);

    test("a served classifier's page marks its evidence, and keeps text as text", async ({ page }) => {
      const server = new Server();
      const rows = ["stale", "crisp"].flatMap((word) =>
        ["a", "b", "c", "d"].map((end) => ({
          text: `${word} beer ${end}`,
          label: `<i>${word}`,
          rationales: [[0, 5] as [number, number]],
        })),
      );
      server.run("fit", "--method", "ra-svm", "--train", server.write("train.jsonl", rows), "--out", "c");
      process.env.R2A_PREDICT_TOKEN = "secret";
      await server.start("--classifier", `${server.folder}/c`);
      await page.goto(`${server.origin}/try#token=wrong`);
      await expect(page.getByRole("alert")).toContainText("own token");
      await page.getByLabel("Token").fill("secret");
      await page.getByLabel("Text").pressSequentially("😀 <img src=x> so stale");
      await expect(page.locator(".overlay")).toHaveText("😀 <img src=x> so stale");
      await expect(page.getByRole("heading", { level: 2 })).toContainText("<i>stale");
      await expect(page.locator("mark").last()).toHaveText(/stale$/);
      expect(page.url()).toBe(`${server.origin}/try`);
      await new Console(page).expectAccessible();
      await server.remove();
    });
  });
}
