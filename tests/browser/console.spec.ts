import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Annotator } from "./annotator";
import { chromium, expect, PHONE, test } from "./fixtures";
import { Project, Server } from "./server";

test.use(chromium({ webgpu: false }));

const PRAISE = ["lovely", "excellent", "wonderful"];
const BLAME = ["awful", "terrible", "horrible"];
const truth = (text: string) => (PRAISE.some((word) => text.endsWith(word)) ? "good" : "bad");

test("from an empty data directory to downloaded predictions", async ({ owner, page, browser }) => {
  const server = await new Server().start("--device", "cpu", "--pretrained", "none");
  await page.goto(server.firstLink);
  await expect(page).toHaveURL(/console#\/$/);
  // The demo is the bundle's source task, further down.
  await owner.button("Open the demo").click();
  await expect(page.getByText("60 of 80 texts complete")).toBeVisible();
  await page.getByRole("link", { name: "Console" }).click();
  await page.getByRole("link", { name: "New project" }).click();
  await owner.field("Name").fill("Ale & stout/2");
  await owner.field("Labels").fill("good\nbad");
  await expect(page.locator("form :is(input, select, textarea):visible")).toHaveCount(2);
  await page.getByText("More settings").click();
  await owner.field("Workers for each text").fill("2");
  await page.getByText("Order and double coding").click();
  await owner.field("Texts are handed out").selectOption("import");
  await owner.button("Create the project").click();
  const reviews = ["beer", "stout", "lager"].flatMap((drink) =>
    [...PRAISE, ...BLAME].map((word) => `The ${drink} was ${word}`),
  );
  await owner.choose(
    "reviews.csv",
    `Tasting notes\r\nNo;Note\r\n${reviews.map((text, index) => `${index};${text}\r\n`).join("")}`,
  );
  await owner.field("Text column").selectOption("Note");
  await expect(page.getByRole("cell", { name: "The beer was awful" })).toBeVisible();
  await owner.button("Import").click();
  await expect(page.getByText("added 18 texts")).toBeVisible();
  await owner.tab("Train");
  await owner.button("Train a classifier").click();
  await expect(page.getByText("10 more are needed")).toBeVisible();

  await owner.tab("Overview");
  const link = await owner.field("Link to hand out").inputValue();
  const project = new Project(server, "Ale & stout/2", link);
  const workers = [];
  for (const name of ["ann", "bob"]) {
    const worker = new Annotator(await browser.newPage());
    await worker.start(project, name);
    for (const [index, text] of reviews.slice(0, 12).entries()) {
      await worker.at(`Text ${index + 1}`);
      await worker.word(3).click();
      await worker.submit(name === "bob" && index === 0 ? "bad" : truth(text));
    }
    workers.push(worker);
  }
  await expect(page.getByText("12 of 18 texts complete")).toBeVisible();
  await page.getByRole("link", { name: "Review 1 disagreement" }).click();
  await expect(page.locator(".overlay span").last()).toHaveAttribute("style", /--on-0.*--on-1/);
  await owner.button("good").dblclick({ delay: 100 });
  await expect(page.getByText("Settled as good")).toBeVisible();
  await page.reload();
  await expect(page.getByText("No text has labels that differ")).toBeVisible();

  await owner.tab("Train");
  await owner.field("Restaurant reviews").uncheck();
  await page.getByRole("checkbox", { name: "Demo: hotel staff" }).check();
  await owner.field("Updates").fill("300");
  await owner.button("Train a bundle").click();
  await expect(
    (await owner.job("bundle", "Running")).getByRole("img", { name: "Loss curves" }),
  ).toBeVisible();
  const model = await (await owner.job("bundle")).locator("code").innerText();
  await owner.button("Publish to the project").click();
  await expect(page.getByText("Published.")).toBeVisible();

  const [ann] = workers;
  const fetched = ann.page.waitForResponse(`**/models/${model}`);
  await ann.submit(truth(reviews[12]));
  await fetched;
  await ann.at("Text 14");
  await ann.drag(3, 3);
  await expect(ann.word(3)).toHaveAttribute("data-weight");
  await ann.submit(truth(reviews[13]));
  await expect
    .poll(() =>
      project
        .export()
        .slice(-2)
        .map((row) => row.model === model),
    )
    .toEqual([false, true]);
  await Promise.all(workers.map((worker) => worker.page.close()));

  await owner.field("Pretrained models").selectOption("none");
  await owner.button("Train a classifier").click();
  const trained = await owner.job("classifier");
  await expect(trained.locator(".candidates")).toContainText("ra-svm");
  await trained.getByRole("link", { name: "Try it" }).click();
  await expect(page.getByRole("heading", { name: "Try a text" })).toBeVisible();
  await owner.field("Text").fill("The cider was terrible");
  await expect(page.locator("[data-label]")).toHaveText("bad");
  await expect(owner.word(3)).toHaveAttribute("data-weight");
  await expect(page.getByText("Its evidence is underlined")).toBeVisible();
  await owner.button("Make the sheet").click();
  await expect(await owner.job("labels")).toContainText("Labelled 18 rows.");
  writeFileSync(join(server.folder, "coded.xlsx"), await owner.download("Download the labels"));
  const column = (name: string) =>
    server.run("convert", "coded.xlsx", "--text-column", name).map((row) => [row.text, row.label]);
  expect(column("No")).toEqual(reviews.map((text, index) => [`${index}`, truth(text)]));
  expect(column("label_evidence").map(([quote]) => quote)).toEqual(
    reviews.map((text, index) => (index === 12 ? "" : text.split(" ")[3])),
  );

  await owner.field("Only the texts that nobody").check();
  await owner.field("Least certain first").check();
  await owner.field("Format").selectOption("csv");
  await owner.button("Make the sheet").click();
  await expect(page.locator("[data-kind=labels]").first()).toContainText("Labelled 4 rows.");
  await owner.confirm(
    page.locator("[data-kind=labels]").last().getByRole("button", { name: "Delete" }),
    "accept",
  );
  await expect(page.locator("[data-kind=labels]")).toHaveCount(1);
  const rows = (await owner.download("Download the labels"))
    .toString()
    .replaceAll('"', "")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","));
  expect(rows.map(([number]) => number).sort()).toEqual(["14", "15", "16", "17"]);
  expect(rows.map((row) => row[4])).toEqual(rows.map((row) => row[4]).sort());
  writeFileSync(join(server.folder, "classifier"), await owner.download("Download the classifier"));
  expect(
    server.run("predict", "classifier", server.write("new.jsonl", [{ text: "lovely" }]), "--device", "cpu")[0]
      .label,
  ).toBe("good");
  await server.remove();
});

for (const colorScheme of ["light", "dark"] as const) {
  test.describe(`the demo, ${colorScheme}`, () => {
    test.use({ ...(colorScheme === "dark" ? PHONE : {}), colorScheme });

    test("every tab fits, and axe finds nothing", async ({ server, owner, page }) => {
      await page.goto(`${server.origin}/`);
      await expect(owner.button("Sign in")).toBeVisible();
      await owner.expectAccessible();
      await owner.field("The owner's link").fill(server.ownerLink);
      await owner.button("Sign in").click();
      await owner.button("Open the demo").click();
      await owner.tab("Train");
      // The second visit finds what the first has made.
      if (
        colorScheme === "light" ||
        (await new Project(server, "Demo: hotel staff", "").api("GET", "/jobs")).length === 0
      ) {
        await owner.button("Train a classifier").click();
        await owner.job("classifier");
        await owner.button("Draw the learning curve").click();
      }
      const curve = await owner.job("curve");
      // Four fifths of its 60 texts, and not of its 78 annotations.
      await expect(curve.locator("tbody td:first-child")).toHaveText(["6", "12", "24", "48"]);
      for (const [tab, shown] of [
        ["Train", "they change the accuracy by"],
        ["Overview", "Agreement on labels"],
        ["Texts", "2 practice items"],
        ["Browse", "85 texts"],
        ["Preview", "Before you start"],
        ["Workers", "model-b"],
        ["Disagreements", "solved nothing"],
        ["Use", "Try a text"],
        ["Figures", "How far to trust its confidence"],
        ["Settings", "Delete the project"],
      ]) {
        await owner.tab(tab);
        await expect(page.getByText(shown).first()).toBeVisible();
        await owner.expectAccessible();
      }
    });
  });
}

test("a wrong upload names its rows and changes nothing", async ({ server, owner, page }) => {
  const project = server.project(["first"]);
  await owner.open(project, "Texts");
  await owner.choose(
    "f.csv",
    `Review,label,annotator\n${"fine,good,ann\n".repeat(6)},good,ann\n<b>odd</b>,meh,ann\n`,
  );
  await expect(page.getByRole("cell", { name: "fine" })).toHaveCount(5);
  await owner.button("Import").click();
  await expect(page.getByText("Nothing was imported: 2 rows cannot be used.")).toBeVisible();
  await expect(
    page.getByText(/line 8: the text is empty; tick .*\s+f.csv, line 9: the label "meh"/),
  ).toBeVisible();
  expect(project.export("--rows", "items")).toHaveLength(1);
  await owner.field("Label column").selectOption("None");
  await owner.field("Allow rows with no text").check();
  await owner.button("Import").click();
  await expect(
    page.getByText(/added 2 texts.*line 8: a row with no text.*5 of the rows repeat/),
  ).toBeVisible();
});

test("advice on an upload names the page's controls, not the commands' flags", async ({
  server,
  owner,
  page,
}) => {
  await owner.open(server.project(["first"]), "Texts");
  await owner.choose("a.csv", "opinion,stars\nfine,5\n");
  await expect(page.getByText("Choose the text column above")).toBeVisible();
  await owner.choose("b.txt", Buffer.from("café\n", "latin1"));
  await expect(page.getByText(/not UTF-8/)).not.toContainText(".gz");
  await owner.choose("c.csv", "id,text\nt1,second\n");
  await expect(page.getByRole("cell", { name: "second" })).toBeVisible();
  await owner.button("Import").click();
  await expect(page.getByText("choose None as the id column")).toBeVisible();
});

test("a practice item is written in the page, and the preview stores nothing", async ({
  server,
  owner,
  page,
}) => {
  const project = server.project(["flat beer"]);
  await owner.open(project, "Texts");
  await owner.field("Its text").fill("too bitter for me");
  await owner.drag(0, 1);
  await owner.label("bad").check();
  await owner.button("Add the item").click();
  await expect(page.getByText("1 practice item")).toBeVisible();
  await owner.tab("Preview");
  const worker = new Annotator(page);
  await worker.button("I agree, start").click();
  await worker.submit("bad", "Check");
  await expect(page.locator(".feedback")).toHaveText(/Right.*too bitter/);
  await worker.button("Start the study").click();
  await worker.drag(0, 0);
  await expect(worker.word(0)).toHaveAttribute("data-weight");
  await worker.submit();
  await expect(page.getByText("The preview ends here")).toBeVisible();
  expect(await project.api("GET", "/workers")).toEqual([]);
});

test("pausing, excluding, erasing and deleting, of which the last two ask first", async ({
  server,
  owner,
  page,
  browser,
}) => {
  const project = server.project(["flat beer"]);
  project.import([{ text: "old", label: "bad", annotator: "<i>cy</i>" }]);
  await owner.open(project, "Overview");
  await owner.button("Pause").click();
  await expect(page.getByText("The study is paused")).toBeVisible();
  const worker = new Annotator(await browser.newPage());
  await worker.page.goto(`${project.url}&worker=ann`);
  await worker.at("The study is paused");
  await owner.button("Open the study").click();
  await worker.button("I agree, start").click();
  await worker.at("Text 1");
  await worker.page.close();

  await owner.tab("Workers");
  const row = page.getByRole("row", { name: "<i>cy</i>" });
  await row.getByRole("button", { name: "Exclude" }).click();
  await expect(row).toContainText("excluded");
  expect(await owner.confirm(row.getByRole("button", { name: "Erase" }), "dismiss")).toContain(
    "their 1 answer",
  );
  expect(project.export()).toHaveLength(1);
  await owner.confirm(row.getByRole("button", { name: "Erase" }), "accept");
  await expect(row).toHaveCount(0);

  await owner.tab("Settings");
  await owner.confirm(owner.button("Delete the project"), "dismiss");
  await owner.field("Instructions").fill("Still here.");
  await owner.tab("Preview");
  project.set("--overlap", "7");
  await owner.tab("Settings");
  await owner.button("Save").click();
  await expect(page.getByText("Saved.")).toBeVisible();
  expect((await project.api("GET", "")).settings).toMatchObject({ instructions: "Still here.", overlap: 7 });
  await owner.confirm(owner.button("Delete the project"), "accept");
  await expect(owner.button("Sign out")).toBeVisible();
  await expect(project.api("GET", "")).rejects.toThrow("there is no project");
});

test("a link that has been replaced says so", async ({ server, page }) => {
  await page.goto(`${server.ownerLink}0`);
  await expect(page.getByText("a newer one has replaced it")).toBeVisible();
});
