// A survey with earlier coding, and a codebook from qualitative software, through the console.
import { chromium, expect, test } from "./fixtures";

test.use(chromium({ webgpu: false }));

const SURVEY = `Respondent ID,Status,What would you change?,,,
,,Open-Ended Response,pay,hours,
71,done,Unpaid nights,1,1,
72,test,Just trying,0,1,
73,done,Nothing,0,0,
74,done,Hard to say,-99,-99,
`;
const CODEBOOK = `<CodeBook><Codes><Code name="pay"><Description>Wages</Description></Code><Code name="hours"/></Codes></CodeBook>`;

test("a survey's 0/1 columns become answers to a REFI-QDA codebook", async ({ server, owner, page }) => {
  const project = server.project(["first"]);
  await owner.open(project, "Settings");
  await owner.button("Load a codebook").click();
  await owner.choose("codes.qdc", CODEBOOK);
  await expect(page.getByText("Read 1 question")).toBeVisible();
  await owner.button("Save").click();
  await expect(page.getByText("Saved.")).toBeVisible();

  await owner.tab("Texts");
  await owner.choose("survey.csv", SURVEY);
  await owner.field("Text column").selectOption({ label: "What would you change?: Open-Ended Response" });
  await expect(page.getByText("that describe the columns")).toBeVisible();
  await page.getByText("Questions and earlier coding").click();
  await owner.field("Earlier coding is in").selectOption("code_columns");
  await owner.label("pay (column 4)").check();
  await owner.label("hours (column 5)").check();
  await page.getByText("Rows and missing values", { exact: true }).click();
  await owner.field("Missing values").fill("-99");
  await owner.field("Only the rows where").fill("Status=done");
  await expect(page.getByRole("row")).toHaveText([
    /Text/,
    /nights.*pay/,
    /nights.*hours/,
    /Nothing/,
    /Hard to say/,
  ]);
  await owner.expectAccessible();
  await owner.button("Import").click();
  // The preview has the same note, so the note alone does not show that the import has ended.
  await expect(page.getByText(/^Read .*1 unchosen row left out/)).toBeVisible();

  server.run("project", "attribute", project.name, "--annotator", "mia");
  const sheet = server.run("project", "sheet", project.name, "--to", "jsonl");
  expect(sheet.map((row) => row.codes)).toEqual([null, null, ["pay", "hours"], [], null]);
});
