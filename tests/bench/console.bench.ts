// Prints how quickly the console's pages open at size, and how `next` fares beside a job.
import { chromium, expect, test } from "../browser/fixtures";
import type { Project, Row } from "../browser/server";
import { median } from "./figures";
import { review } from "./review";

test.use(chromium({ webgpu: false }));
test.setTimeout(900_000);

/** Each text has four annotations, from among 500 workers, and one text in five is disputed. */
function annotations(count: number): Row[] {
  return Array.from({ length: count }, (_, index) => ({
    id: `r${index >> 2}`,
    text: review(index >> 2),
    label: (index % 20 === 0) === ((index >> 2) % 2 === 0) ? "good" : "bad",
    rationales: [[index % 7, 30 + (index % 11)]],
    annotator: `worker ${index % 500}`,
  }));
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return Math.round((performance.now() - started) * 10) / 10;
}

test("100,000 annotations beside 1,000", async ({ server, owner, page }) => {
  for (const count of [1e3, 1e5]) {
    const project = server.project(["new"], "--overlap", "4");
    project.import(annotations(count));
    const figures: Record<string, number> = {
      count,
      firstReport: await timed(() => project.api("GET", "/report")),
    };
    await owner.open(project, "Settings");
    for (const [tab, shown] of [
      ["Overview", ".figures"],
      ["Workers", "tbody tr"],
      ["Disagreements", ".overlay"],
    ]) {
      const times = [];
      for (let visit = 0; visit < 7; visit++) {
        await owner.tab("Settings");
        await expect(page.locator(shown)).toHaveCount(0);
        times.push(
          await page.evaluate(
            async ([tab, shown]) => {
              const started = performance.now();
              location.hash = location.hash.replace("settings", tab.toLowerCase());
              do await new Promise(requestAnimationFrame);
              while (!document.querySelector(shown));
              return Math.round(performance.now() - started);
            },
            [tab, shown],
          ),
        );
      }
      figures[tab] = median(times);
    }
    console.log(JSON.stringify(figures));
  }
});

/** The times that it takes to get an item and answer it. */
async function work({ server, url }: Project, worker: string) {
  const { token } = await server.call("POST", "sessions", "", { invite: url.split("=")[1], worker });
  const answer = async () => {
    const { lease } = await server.call("POST", "next", token);
    await server.call("PUT", `leases/${lease}/annotation`, token, { label: "good", rationales: [[0, 3]] });
  };
  const times = [];
  for (let item = 0; item < 300; item++) {
    times.push(await timed(answer));
  }
  return { median: median(times), p99: times.toSorted((a, b) => a - b)[296] };
}

test("a worker's round trip, with and without a job", async ({ server }) => {
  const [source, project] = [
    server.project(["new"]),
    server.project(Array.from({ length: 1000 }, (_, row) => review(row))),
  ];
  source.import(annotations(2000));
  await work(project, "warming up");
  const idle = await work(project, "ann");
  const { id } = await project.api("POST", "/jobs", { kind: "bundle", sources: [source.name], adapt: true });
  await expect.poll(async () => (await project.api("GET", `/jobs/${id}`)).progress.step).toBeGreaterThan(0);
  const training = await work(project, "bob");
  expect((await project.api("GET", `/jobs/${id}`)).state).toBe("running");
  await project.api("POST", `/jobs/${id}/cancellation`);
  console.log(JSON.stringify({ idle, training }));
});
