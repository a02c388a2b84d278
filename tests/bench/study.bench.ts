// Prints a large import's time and memory, and how `next` and the page behave at size.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, expect, test } from "../browser/fixtures";
import type { Server } from "../browser/server";
import { median } from "./figures";
import { measure } from "./measure";
import { review } from "./review";

test.use(chromium({ webgpu: false }));
test.setTimeout(900_000);

/** Reviews of 40 words with no ids, which is the harder case: their keys are hashes. */
function writeTable(path: string, rows: number): void {
  appendFileSync(path, "text\n");
  for (let start = 0; start < rows; start += 1000) {
    appendFileSync(path, Array.from({ length: 1000 }, (_, row) => `${review(start + row)}\n`).join(""));
  }
}

function measureImport(server: Server, name: string) {
  return measure(server, "import", name, `${name}.csv`);
}

test("a million rows beside a thousand", async ({ server }) => {
  const workers = [];
  for (const [name, rows] of Object.entries({ thousand: 1e3, million: 1e6 })) {
    const [{ invite }] = server.run<{ invite: string }>(
      "project",
      "create",
      name,
      "--labels",
      "good,bad",
      "--overlap",
      "3",
    );
    writeTable(join(server.folder, `${name}.csv`), rows);
    console.log(JSON.stringify(await measureImport(server, name)));
    workers.push({
      token: (await server.call("POST", "sessions", "", { invite, worker: "w" })).token,
      times: [] as number[],
    });
  }
  console.log(JSON.stringify({ repeated: await measureImport(server, "million") }));
  for (let round = 0; round < 500; round++) {
    for (const { token, times } of round % 2 ? workers : workers.toReversed()) {
      const started = performance.now();
      const { lease } = await server.call("POST", "next", token, {});
      times.push(performance.now() - started);
      await server.call("PUT", `leases/${lease}/annotation`, token, { label: "good", rationales: [[0, 3]] });
    }
  }
  const [thousand, million] = workers.map(({ times }) => median(times));
  console.log(JSON.stringify({ nextMilliseconds: { thousand, million, ratio: million / thousand } }));
});

test("one more highlight among 100, in 5,000 words", async ({ server, annotator }) => {
  await annotator.start(server.project(["ok ".repeat(5000)]));
  await annotator.at("Text 1");
  await annotator.settled();
  const times: { highlight: number; attention: number }[] = [];
  for (let word = 0; word < 242; word += 2) {
    times.push(
      await annotator.word(word).evaluate(async (element: HTMLElement) => {
        const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        const started = performance.now();
        element.click();
        await painted();
        const highlight = performance.now() - started;
        while (element.closest("[aria-busy=true]")) await painted();
        return { highlight, attention: performance.now() - started };
      }),
    );
  }
  expect(await annotator.marked()).toHaveLength(121);
  for (const what of ["highlight", "attention"] as const) {
    const measured = times.slice(100).map((time) => time[what]);
    console.log(JSON.stringify({ what, median: median(measured), most: Math.max(...measured) }));
  }
});
