// Prints the time and memory of a million-row sheet, and the time of searches among its texts.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../browser/fixtures";
import { Project } from "../browser/server";
import { spread } from "./figures";
import { measure } from "./measure";
import { review } from "./review";

test.setTimeout(1_800_000);

/** Every fifth row is annotated. */
function line(row: number): string {
  const answer = row % 5 ? ",," : `${row % 3 ? "good" : "bad"},"[[0,12]]",ann`;
  return `${review(row)},Hotel ${row % 997},${1 + (row % 12)},${answer}\n`;
}

test("a million rows are searched, and come back in each format", async ({ server }) => {
  const path = join(server.folder, "sheet.csv");
  appendFileSync(path, "text,hotel,month,label,rationales,annotator\n");
  for (let start = 0; start < 1e6; start += 1000) {
    appendFileSync(path, Array.from({ length: 1000 }, (_, row) => line(start + row)).join(""));
  }
  server.run("project", "create", "sheet", "--labels", "good,bad");
  console.log(JSON.stringify(await measure(server, "import", "sheet", "sheet.csv")));
  for (const format of ["csv", "jsonl", "parquet", "xlsx"]) {
    console.log(JSON.stringify(await measure(server, "sheet", "sheet", "--out", `coded.${format}`)));
  }
  console.log(JSON.stringify(await measure(server, "export", "sheet", "--out", "export.xlsx")));

  const project = new Project(server, "sheet", "");
  const time = async (search: object, total: number) => {
    const started = performance.now();
    expect((await project.api("POST", "/searches", search)).total).toBe(total);
    return performance.now() - started;
  };
  console.log(JSON.stringify({ firstSearchMilliseconds: await time({}, 1e6) }));
  for (const [search, total] of [
    [{ skip: 999_000 }, 1e6],
    [{ words: "999999" }, 1],
    [{ words: "hotel" }, 1e6],
    [{ cells: { hotel: "hotel 5", month: "6" } }, 84],
    [{ state: "unannotated" }, 800_000],
    [{ words: "hotel", state: "complete", label: "bad" }, 66_667],
  ] as const) {
    const times = [];
    for (let round = 0; round < 9; round++) times.push(await time(search, total));
    console.log(JSON.stringify({ search, milliseconds: spread(times, 0) }));
  }
});
