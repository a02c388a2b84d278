// Labels a million reviews through the console, and prints each step's time and peak memory.
// TRAIN is a file of annotated rows, and TEXTS one of reviews, which are repeated with a number added.
import { appendFileSync, createReadStream, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, expect, test } from "../browser/fixtures";
import { Project, type Row, Server } from "../browser/server";
import { peakMegabytes } from "./measure";

const ROWS = Number(process.env.ROWS ?? 1e6);
const HOURS = { timeout: 10_000_000 };

test.use(chromium({ webgpu: false }));
test.setTimeout(HOURS.timeout);

function jobsOf(server: number): string[] {
  const children = (thread: string) => readFileSync(`/proc/${server}/task/${thread}/children`, "utf8");
  return readdirSync(`/proc/${server}/task`).flatMap((thread) => children(thread).split(" ").filter(Boolean));
}

test("a million reviews are labelled by a distilled classifier", async ({ owner, page }, { outputDir }) => {
  const server = new Server();
  symlinkSync(
    process.env.HF_HUB_CACHE ?? join(homedir(), ".cache/huggingface/hub"),
    join(server.folder, "hub"),
  );
  await server.start();
  const step = async (name: string, work: () => Promise<unknown>) => {
    const started = performance.now();
    let job = 0;
    const watch = setInterval(() => {
      try {
        job = Math.max(job, ...jobsOf(server.pid).map(peakMegabytes));
      } catch {
        // A thread or a job has just ended.
      }
    }, 200);
    await work();
    clearInterval(watch);
    const seconds = Math.round((performance.now() - started) / 1000);
    console.log(
      JSON.stringify({ name, seconds, jobMegabytes: job, serverMegabytes: peakMegabytes(server.pid) }),
    );
    await page.screenshot({ path: join(outputDir, `${name}.png`), fullPage: true });
  };
  const read = (name: string) => server.run<Row>("convert", process.env[name] ?? `${name} is not set`);
  const [train, reviews] = [read("TRAIN"), read("TEXTS")];
  const path = join(server.folder, "reviews.csv");
  const line = (row: number) => `"${reviews[row % reviews.length].text.replace(/["\r\n]/g, " ")} ${row}"\n`;
  appendFileSync(path, "text\n");
  for (let start = 0; start < ROWS; start += 1000) {
    appendFileSync(path, Array.from({ length: 1000 }, (_, row) => line(start + row)).join(""));
  }
  server.run("project", "create", "Hotels", "--labels", [...new Set(train.map((row) => row.label))].join());
  const project = new Project(server, "Hotels", "");
  project.import(train.map((row) => ({ ...row, annotator: "ann" })));
  await owner.open(project, "Texts");

  await step("upload", async () => {
    await page.locator("[type=file]:visible").setInputFiles(path);
    await expect(page.getByRole("cell").first()).toBeVisible(HOURS);
    await owner.button("Import").click();
    await expect(page.getByText(/added [\d,]+ texts/)).toBeVisible(HOURS);
  });
  const estimate = page.getByText("This classifier needs");
  await step("train", async () => {
    await owner.tab("Train");
    await owner.button("Train a classifier").click();
    await owner.tab("Use");
    await expect(estimate).toBeVisible(HOURS);
  });
  console.log(await estimate.textContent());
  await step("distil", async () => {
    await owner.button("Distil it first").click();
    await expect(page.getByText("The latest classifier is auto, distilled")).toBeVisible(HOURS);
  });
  console.log(await estimate.textContent());
  await step("label", async () => {
    await owner.field("Format").selectOption("csv");
    await owner.button("Make the sheet").click();
    const timeLeft = page.getByText(/Labelling: .* left/);
    await expect(timeLeft).toBeVisible(HOURS);
    console.log(await timeLeft.textContent());
    await page.screenshot({ path: join(outputDir, "running.png"), fullPage: true });
    await expect(page.locator("[data-kind=labels]")).not.toHaveAttribute("data-state", "Running", HOURS);
    await expect(page.locator("[data-kind=labels]")).toHaveAttribute("data-state", "Done");
  });
  await step("download", async () => {
    const downloaded = page.waitForEvent("download", HOURS);
    await owner.button("Download the labels").click();
    let labelled = 0;
    for await (const line of createInterface(createReadStream(await (await downloaded).path()))) {
      labelled += Number(line.includes(',"model",'));
    }
    expect(labelled).toBe(ROWS);
  });
  await server.remove();
});
