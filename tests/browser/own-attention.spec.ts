// The attention that workers see: a project's own, and the experiment on whether it sways them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Annotator } from "./annotator";
import { chromium, expect, test } from "./fixtures";
import type { Span } from "./server";
import { Words } from "./words";

test.use(chromium({ webgpu: true }));

/** Its label hangs on its fifth word, which no general bundle would pick. */
const clause = (number: number) =>
  `Clause ${number} says tenants ${number % 2 ? "shall" : "may"} repaint the beautiful <b>kitchen</b>`;

test("thirty annotations teach the attention, and once published it is on a worker's card", async ({
  server,
  owner,
  page,
  browser,
}) => {
  const project = server.project(Array.from({ length: 90 }, (_, number) => clause(number)));
  const annotated = (number: number) => {
    const start = clause(number).search(/shall|may/);
    const rationales: Span[] = [[start, start + (number % 2 ? 5 : 3)]];
    const label = number % 2 ? "bad" : "good";
    return { id: `t${number + 1}`, text: clause(number), label, rationales, annotator: "bob" };
  };
  project.import(Array.from({ length: 29 }, (_, number) => annotated(number)));
  await owner.open(project, "Train");
  await expect(page.getByText("from 30 annotations: 1 to go.")).toBeVisible();
  await expect(owner.button("Learn this project")).toBeHidden();

  const worker = new Annotator(await (await browser.newContext()).newPage());
  await worker.start(project);
  await worker.at("Text 1");
  await worker.drag(4, 4);
  await worker.submit("bad");
  await worker.at("Text 2");
  await expect.poll(() => project.export().length).toBe(30);
  await page.reload();
  await owner.tab("Overview");
  await page.getByRole("link", { name: "Teach the live attention" }).click();
  await owner.button("Learn this project").dblclick();
  const job = await owner.job("attention");
  await expect(job).toContainText("people's highlights in 30 texts");
  await expect(job.locator("[data-view=After]")).toHaveCount(3);
  await expect(job.locator("[data-view] b")).toHaveCount(0);
  const onFifthWord = async (view: string) =>
    (await new Words(page, job.locator(`[data-view=${view}]`).first()).weights())[4];
  expect(await onFifthWord("After")).toBeGreaterThan(2 * (await onFifthWord("Before")));
  await owner.expectAccessible();
  writeFileSync(join(server.folder, "own.r2a"), await owner.download("Download the attention"));
  await owner.button("Publish to the project").click();
  await expect(job).toContainText("Published.");

  const { model } = await project.api("GET", "");
  const fetched = worker.page.waitForResponse(`**/models/${model}`);
  await worker.drag(4, 4);
  await worker.submit("good");
  await worker.at("Text 3");
  expect((await fetched).status()).toBe(200);
  await expect(worker.page.getByText("Where a model would look", { exact: true })).toBeVisible();
  for (const backend of ["cpu", "webgpu"]) {
    await worker.page.goto(`${project.url}&worker=ann&backend=${backend}`);
    await worker.at("Text 3");
    await worker.button("Clear").click({ force: true });
    await worker.drag(0, 7);
    const text = clause(31);
    const open = { text, rationales: [[0, text.indexOf(" <b>")] as Span] };
    const others = project.export().map(({ text, rationales }) => ({ text, rationales }));
    const file = server.write("own.jsonl", [open, ...others]);
    const [{ attention }] = server.run<{ attention: number[] }>("attend", "--model", "own.r2a", file);
    expect(attention[4]).toBeGreaterThan(0.6);
    expect(await worker.weightError(attention)).toBeLessThan(1e-4);
  }

  await owner.confirm(job.getByRole("button", { name: "Delete" }), "accept");
  await expect(job).toContainText("go back to the one before it");
  await owner.button("Go back to the general one").click();
  await expect(owner.button("Publish to the project")).toBeVisible();
  await expect(job).not.toContainText("go back to the one before it");
  await worker.page.context().close();
});

test("at random, one of two workers gets the tint and the other no model, and Overview compares them", async ({
  server,
  owner,
  page,
  browser,
}) => {
  const project = server.project([clause(1), clause(2)], "--overlap", "2");
  await owner.open(project, "Settings");
  await page.getByText("Consent, attention and timing").click();
  await owner.field("Workers see the attention").selectOption("random");
  await owner.button("Save").click();
  await expect.poll(async () => (await project.api("GET", "")).settings.attention).toBe("random");
  const seen = [];
  for (const name of ["ann", "bob"]) {
    const worker = new Annotator(await (await browser.newContext()).newPage());
    await worker.start(project, name);
    await worker.at("Text 1");
    await worker.drag(3, 5);
    const isExplained = (await worker.page.getByText("An amber tint shows").count()) > 0;
    const isTinted = (await worker.weights()).every(Number.isFinite);
    seen.push([isTinted, worker.page.workers().length > 0, isExplained]);
    await worker.submit("bad");
    await expect.poll(() => project.export().length).toBe(seen.length);
    await worker.page.context().close();
  }
  expect(seen.sort()).toEqual([
    [false, false, false],
    [true, true, true],
  ]);
  await owner.tab("Overview");
  await expect(page.getByRole("row", { name: "Highlighted words in" }).getByRole("cell")).toHaveText([
    "3.0 (no interval)",
    "3.0 (no interval)",
    "+0.0 (no interval)",
  ]);
});
