// From a sheet that is sorted by month to the chart and the report.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, expect, test } from "./fixtures";
import { Project } from "./server";

test.use(chromium({ webgpu: false }));

/** A fifth of January's are bad, two fifths of February's and three of March's. */
const REVIEWS = Array.from({ length: 900 }, (_, number) => {
  const month = 1 + Math.floor(number / 300);
  return `${1 + (number % 28)}/${month}/2026,Visit ${number} was ${number % 5 < month ? "awful" : "lovely"}`;
});

async function annotate(project: Project, worker: string, count: number): Promise<void> {
  const { server } = project;
  const invite = new URL(project.url).searchParams.get("invite");
  const { token } = await server.call("POST", "sessions", "", { invite, worker });
  for (let done = 0; done < count; done++) {
    const { lease, item } = await server.call("POST", "next", token, {});
    await server.call("PUT", `leases/${lease}/annotation`, token, {
      label: item.text.endsWith("awful") ? "<bad>" : "good",
    });
  }
}

test("a sorted sheet gives each month's share, as a chart and in a report", async ({
  server,
  owner,
  page,
}) => {
  await page.goto(server.ownerLink);
  await page.getByRole("link", { name: "New project" }).click();
  await owner.field("Name").fill("Months");
  await owner.field("Labels").fill("good\n<bad>");
  await page.getByText("More settings").click();
  await page.getByText("Order and double coding").click();
  await owner.field("Per cent to double-code").fill("30");
  await owner.button("Create the project").click();
  await owner.choose("reviews.csv", `date,text\n${REVIEWS.join("\n")}\n`);
  await expect(page.getByRole("cell", { name: "Visit 0 was awful" })).toBeVisible();
  await owner.button("Import").click();
  await expect(page.getByText("added 900 texts")).toBeVisible();
  await owner.tab("Figures");
  await expect(page.getByText("There are no figures yet")).toBeVisible();

  await owner.tab("Overview");
  const project = new Project(server, "Months", await owner.field("Link to hand out").inputValue());
  await annotate(project, "annika", 120);
  await annotate(project, "boris", 15);
  await owner.tab("Train");
  await owner.field("Method").selectOption("svm");
  await owner.button("Train a classifier").click();
  const job = await owner.job("classifier");
  await expect(job).toContainText("On the random sample. Its weakest label is");
  await job.getByRole("link", { name: "See every label's figures" }).click();

  await owner.field("Group by").selectOption("date");
  await page.getByRole("combobox", { name: "Label", exact: true }).selectOption("<bad>");
  const rows = page.getByRole("group", { name: "Shares of the 900 rows" }).locator("tbody tr");
  await expect(rows).toHaveText([
    /^2026-01<bad>(1[6-9]|2[0-4])% \(/,
    /^2026-02<bad>(3[6-9]|4[0-4])% \(/,
    /^2026-03<bad>(5[6-9]|6[0-4])% \(/,
  ]);
  await expect(page.getByRole("img", { name: "Shares of label" }).locator("circle")).toHaveCount(3);
  expect((await owner.download("Save as CSV")).toString()).toMatch(
    /"group","label","share","low","high".*\s+"2026-01","<bad>",0\./,
  );
  const chart = (await owner.download("Save the chart")).toString();
  const drawn = await page.evaluate(
    (svg) => new DOMParser().parseFromString(svg, "image/svg+xml").documentElement.textContent,
    chart,
  );
  expect(drawn).toContain("<bad>2026-01");

  await page.getByRole("button", { name: "people said <bad>, and the classifier <bad>" }).click();
  await expect(page.locator(".found li").first()).toContainText("was awful");
  await expect(page.getByRole("row", { name: "annika and boris" })).toContainText("15");
  await owner.expectAccessible();
  await owner.button("Label those, and send the rest to people").click();
  await expect(await owner.job("labels")).toContainText("less than 95% sure next");

  const report = await owner.download("Download the report");
  expect(report.toString()).not.toMatch(/annika|boris/);
  writeFileSync(join(server.folder, "report.html"), report);
  await page.goto(`file://${server.folder}/report.html`);
  await expect(page.getByText("120 randomly drawn texts were coded")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Shares by date" })).toBeVisible();
  await expect(page.getByRole("img")).toHaveCount(3);
  await owner.expectAccessible();
});

test("a project in the order of import has one button, and no figure", async ({ server, owner, page }) => {
  const project = server.project(["first", "second", "third"]);
  project.import([{ id: "t1", text: "first", label: "bad", annotator: "ann" }]);
  await owner.open(project, "Figures");
  await expect(page.getByText("There are no figures. They need")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Shares" })).toHaveCount(0);
  await owner.button("Draw a random sample").click();
  await expect(page.getByText("There are no figures yet")).toBeVisible();

  await owner.confirm(owner.button("My imported annotations are a random sample"), "accept");
  await expect(page.getByRole("row", { name: "bad" })).toContainText("too few to say");
});
