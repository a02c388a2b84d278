// Several questions a text: the card, the codebook's editor, and the whole way from a workbook to a coded one.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Annotator } from "./annotator";
import { chromium, expect, PHONE, test } from "./fixtures";
import { Project, type Row, Server } from "./server";

test.use(chromium({ webgpu: false }));

const QUESTIONS = [
  {
    name: "topics",
    kind: "many",
    prompt: "What is it about?",
    labels: [{ name: "room", definition: "The <b>bed</b> too.", examples: ["Cold shower"] }, "staff"],
  },
  {
    name: "service",
    labels: ["kind", "rude", { name: "unclear", needs_highlight: false }],
    only_if: { question: "topics", labels: ["staff"] },
  },
  { name: "stars", kind: "scale", labels: [1, 2, 3] },
];
const TEXTS = ["lumpy bed shouting porter awful stay", "superb stay", "fair stay"];

const shown = (rows: Row[]) => rows.map((row) => [row.question, row.label, row.quotes].join(" ").trim());

test("from a workbook and a codebook of three questions to the coded workbook", async ({
  owner,
  page,
  browser,
}) => {
  test.setTimeout(300_000);
  const server = await new Server().start("--device", "cpu", "--pretrained", "none");
  const reviews = Array.from({ length: 24 }, (_, index) => ({
    id: `r${index}`,
    text: [
      ["we", "bed"][index % 2],
      ["smiling", "shouting", "came"][index % 3],
      ["awful", "superb"][(index >> 1) % 2],
      `stay${index}`,
    ].join(" "),
  }));
  server.run("convert", server.write("reviews.jsonl", reviews), "--out", "reviews.xlsx");
  await page.goto(server.firstLink);
  await page.getByRole("link", { name: "New project" }).click();
  await owner.field("Name").fill("Hotels");
  await owner.button("Load a codebook").click();
  await owner.choose("codebook.json", JSON.stringify({ questions: QUESTIONS }));
  await expect(page.getByText("Read 3 questions")).toBeVisible();
  await page.getByText("More settings").click();
  await page.getByText("Order and double coding").click();
  await owner.field("Texts are handed out").selectOption("import");
  await owner.expectAccessible();
  await owner.button("Create the project").click();
  await expect(page.getByRole("navigation").getByRole("link", { name: "Browse" })).toBeVisible();
  await owner.choose("reviews.xlsx", readFileSync(join(server.folder, "reviews.xlsx")));
  await owner.button("Import").click();
  await expect(page.getByText("added 24 texts")).toBeVisible();

  await owner.tab("Overview");
  const project = new Project(server, "Hotels", await owner.field("Link to hand out").inputValue());
  const ann = new Annotator(await browser.newPage());
  await ann.start(project);
  const choose = async (label: string, word: number) => {
    await ann.label(label).check();
    await ann.word(word).click();
  };
  for (const [index, { text }] of reviews.slice(0, 18).entries()) {
    await ann.at(`Text ${index + 1}`);
    const [room, manner, verdict] = text.split(" ");
    if (room === "bed") await choose("room", 0);
    if (manner !== "came") await choose("staff", 1);
    else if (room !== "bed") await ann.label("None of these").check();
    await ann.button("Next question").click();
    if (manner !== "came") {
      await choose(manner === "smiling" ? "kind" : "rude", 1);
      await ann.button("Next question").click();
    }
    await choose(verdict === "awful" ? "1" : "3", 2);
    await ann.button("Submit").click();
  }
  await expect(page.getByText("18 of 24 texts complete")).toBeVisible();
  await expect(page.getByRole("row", { name: "service" })).toContainText("6 kind, 6 rude");
  await owner.expectAccessible();
  await ann.page.close();

  await owner.tab("Train");
  await owner.button("Train a classifier").click();
  const job = await owner.job("classifier");
  await expect(job).toContainText("It has no figures for this project");
  await job.getByRole("link", { name: "Try it" }).click();
  await expect(page.getByRole("heading", { name: "Try a text" })).toBeVisible();
  await owner.field("Text").fill("bed shouting awful");
  await expect(page.locator("[data-label]")).toHaveText(/^(room, staff|staff, room)$/);
  await owner.button("Make the sheet").click();
  await expect(await owner.job("labels")).toContainText("Labelled 24 rows.");
  writeFileSync(join(server.folder, "coded.xlsx"), await owner.download("Download the labels"));
  const column = (name: string) =>
    server.run("convert", "coded.xlsx", "--text-column", name).map((row) => row.text);
  const words = reviews.map(({ text }) => text.split(" "));
  expect(column("text")).toEqual(reviews.map(({ text }) => text));
  expect(column("topics")).toEqual(
    words.map(([room, manner]) =>
      [room === "bed" && "room", manner !== "came" && "staff"].filter(Boolean).join(" | "),
    ),
  );
  expect(column("service")).toEqual(reviews.map((_, index) => ["kind", "rude", ""][index % 3]));
  expect(column("service_source").slice(15, 21)).toEqual(
    ["people", "model"].flatMap((source) => [source, source, "not_applicable"]),
  );
  expect(column("stars")).toEqual(words.map((own) => (own[2] === "awful" ? "1" : "3")));
  expect(column("stars_evidence")).toEqual(words.map((own) => own[2]));
  expect(column("topics_evidence")[1]).toBe("room: bed | staff: shouting");
  await server.remove();
});

test("keys alone answer every question, and each label keeps its own highlight", async ({
  server,
  annotator,
  page,
}) => {
  const project = server.projectOf(QUESTIONS, TEXTS, "--require-highlight");
  await annotator.start(project);
  await annotator.at("Text 1");
  await annotator.press("1", "ArrowRight", "Space", "2");
  await expect.poll(() => annotator.marked()).toEqual([]);
  await expect(annotator.word(1)).toHaveAttribute("data-tags", "1a");
  await annotator.press("Control+Enter");
  await expect(page.getByRole("alert").first()).toContainText("for “staff”");
  await annotator.press("ArrowRight", "ArrowRight", "Space");
  await expect(annotator.word(3)).toHaveAttribute("data-weight");
  await page.getByText("Definitions").click();
  await expect(page.getByText("The <b>bed</b> too.")).toBeVisible();
  await annotator.expectAccessible();

  // A draft outlives a reload, and opens at its first question without an answer.
  await page.reload();
  await annotator.at("Text 1");
  await expect(annotator.word(3)).toHaveAttribute("data-tags", "1b");
  await annotator.press("3", "Control+Enter", "1", "End", "Space", "p");
  await expect(annotator.label("unclear")).toBeChecked();
  await annotator.press("Control+Enter");
  await annotator.at("Text 2");
  await annotator.press("0", "Control+Enter", "3", "Space", "Control+Enter");
  await expect
    .poll(() => shown(project.export()).sort())
    .toEqual([
      "service unclear",
      "stars 1 stay",
      "stars 3 superb",
      "topics",
      "topics room bed",
      "topics staff porter",
    ]);
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("the notice of unsent work covers no button", async ({ server, annotator, page }) => {
    const texts = ["lumpy bed ", "kind staff ", "fair stay "].map((text) => text.repeat(30));
    await annotator.start(server.projectOf(QUESTIONS, texts, "--attention", "off"));
    await annotator.holds(2);
    await page.context().setOffline(true);
    await annotator.label("None of these").tap();
    await annotator.button("Next question").tap();
    await annotator.submit("2");
    await annotator.at("Text 2");
    await expect(annotator.pending).toContainText("cannot be reached");
    await expect(annotator.pending).toBeInViewport({ ratio: 1 });
    await expect(annotator.button("Next question")).toBeInViewport({ ratio: 1 });
    const notice = await annotator.pending.boundingBox();
    const buttons = await page.locator(".task > .actions").boundingBox();
    expect(Number(notice?.y) + Number(notice?.height)).toBeLessThanOrEqual(Number(buttons?.y));
  });

  test("an answer made offline arrives after a rename, and a new question is then asked alone", async ({
    server,
    annotator,
    page,
  }) => {
    const project = server.projectOf(QUESTIONS.slice(0, 2), TEXTS.slice(0, 1), "--attention", "off");
    await annotator.start(project);
    await annotator.at("Text 1");
    await page.context().setOffline(true);
    await annotator.swipe(2, 3);
    await annotator.label("staff").tap();
    await annotator.button("Next question").tap();
    await annotator.label("rude").tap();
    await annotator.word(2).tap();
    await annotator.expectAccessible();
    await annotator.button("Submit").tap();
    await expect(annotator.pending).toHaveAttribute("data-pending", "1");

    const [topics, service, stars] = QUESTIONS;
    const labels = ["kind", { name: "bad", was: ["rude", "unclear"] }];
    const questions = [topics, { ...service, name: "manner", was: ["service"], labels }, stars];
    await project.api("PUT", "/settings", { codebook: { questions } });
    await page.context().setOffline(false);
    await annotator.at("Text 2");
    await expect(page.getByRole("group", { name: "Questions" })).toBeHidden();
    await annotator.submit("2");
    await annotator.at("Thank you");
    expect(shown(project.export()).sort()).toEqual([
      "manner bad shouting",
      "stars 2",
      "topics staff shouting porter",
    ]);
  });
});

test("the owner renames, merges and adds in the console, and settles one question", async ({
  server,
  owner,
  page,
}) => {
  const project = server.project(["flat beer"], "--overlap", "2");
  project.set("--labels", "good,bad,poor");
  const answer = (annotator: string, label: string) => ({ id: "t1", text: "flat beer", annotator, label });
  project.import([answer("ann", "bad"), answer("bob", "poor")]);
  await owner.open(project, "Settings");
  await owner.button("Rename, define or ask more").click();
  await owner.field("Short name").fill("taste");
  await page.getByLabel("A label's name").nth(1).fill("foul");
  await owner.button("Edit poor").click();
  await owner.field("Merge it into").selectOption({ label: "foul" });
  await owner.button("Merge").click();
  await owner.button("Add a question").click();
  const added = page.getByRole("group", { name: "Question 2" });
  await added.getByLabel(/^Short name/).fill("faults");
  await added.getByLabel("The answer is").selectOption("many");
  await added.getByLabel("New labels").fill("flat\nwarm");
  await added.getByLabel("It is asked").selectOption({ label: "Only if taste is" });
  await added.getByRole("checkbox", { name: "foul" }).check();
  await owner.expectAccessible();
  await owner.button("Save").dblclick();
  await expect(page.getByText("Saved.")).toBeVisible();
  expect(shown(project.export())).toEqual(["taste foul", "taste foul"]);

  project.import(
    [answer("ann", "flat"), answer("bob", "flat"), answer("bob", "warm")],
    "--question",
    "faults",
  );
  await owner.tab("Disagreements");
  await expect(page.locator("article")).toHaveCount(1);
  await owner.label("flat").check();
  await owner.button("Settle").click();
  await expect(page.getByText("Settled as flat")).toBeVisible();
  const [row] = server.run("project", "sheet", project.name, "--to", "jsonl");
  expect(row).toMatchObject({ taste: "foul", faults: ["flat"], faults_source: "people" });
});
