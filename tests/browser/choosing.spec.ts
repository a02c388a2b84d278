// The model in the loop, as the owner meets it: the live view, finding more, reviewing and proposals.
import { chromium, DEVICES, expect, test } from "./fixtures";
import type { Row, Server } from "./server";

test.use(chromium({ webgpu: false }));

/** Every tenth beer is bad. The first so many have an annotation. */
function beers(server: Server, annotated: number) {
  const project = server.project(["<b>first</b>"], "--order", "random");
  const beer = (_: unknown, index: number): Row => {
    const word = index % 10 ? "crisp" : "stale";
    const text = `the ${word} beer came in glass g${index % 7} at table t${index}`;
    const answer = { label: index % 10 ? "good" : "bad", rationales: [[4, 9]], annotator: "ann" };
    return { id: `b${index}`, text, ...(index < annotated ? answer : {}) } as Row;
  };
  project.import(Array.from({ length: 100 }, beer));
  return project;
}

for (const [name, device] of DEVICES) {
  test.describe(name, () => {
    test.use(device);

    test("the live view leads to more of a rare label, which workers then get first", async ({
      server,
      owner,
      page,
    }) => {
      const project = beers(server, 40);
      await owner.open(project, "Overview");
      await expect(page.locator(".tabs a:visible")).toHaveCount(10);
      await owner.tab("Live");
      await expect(page.getByText("Look for more of “bad”.")).toBeVisible();
      await expect(page.getByRole("row", { name: /^bad/ })).toContainText("4");
      await owner.button("Let the model choose").dblclick();
      await expect(page.getByText("The model chooses three texts in four.")).toBeVisible();
      await owner.expectAccessible();

      await owner.button("Find more").click();
      const lines = page.locator(".found > li");
      await expect(lines).toHaveCount(6);
      await expect(owner.button("stale")).toBeVisible();
      await owner.button("Tick none").click();
      await expect(owner.button("Send to the front")).toBeDisabled();
      await lines.filter({ hasText: "t70" }).getByRole("checkbox").check();
      await owner.button("Send to the front").click();
      await expect(page.getByText("Workers get 1 text next.")).toBeVisible();
      await owner.expectAccessible();
      const invite = new URL(project.url).searchParams.get("invite");
      const { token } = await server.call("POST", "sessions", "", { invite, worker: "bob" });
      expect((await server.call("POST", "next", token)).item.id).toBe("b70");

      await page.getByRole("searchbox").fill("first");
      await page.keyboard.press("Enter");
      await expect(lines).toHaveText([/<b>first<\/b>/]);
      await lines.getByRole("button").click();
      await owner.label("bad").check();
      await owner.button("Save").click();
      await expect(lines).toContainText("Complete: bad");
    });
  });
}

test("a prediction is accepted with one key, corrected, passed over and taken back", async ({
  server,
  owner,
  page,
}) => {
  const project = beers(server, 40);
  // The page ignores a key that comes just after a new text. Only `shown` advances its clock,
  // so the second key of a double press is ignored on a slow machine too.
  let now = Date.now();
  await page.clock.setFixedTime(now);
  await owner.open(project, "Review");
  await owner.field("The machine's label").selectOption("bad");
  const card = page.getByRole("region", { name: "Review" });
  const shown = async () => {
    await expect(card).toContainText("The model says bad.");
    now += 1000;
    await page.clock.setFixedTime(now);
    return (await owner.highlighter.textContent()) ?? "";
  };
  await expect(owner.highlighter).toContainText("stale");
  const first = await shown();
  expect(await owner.marked()).toEqual([1]);
  await owner.expectAccessible();
  await page.keyboard.press("a");
  await page.keyboard.press("a");
  await expect(card).toContainText("1 text reviewed.");
  const second = await shown();
  await page.keyboard.press("s");
  await expect(owner.highlighter).not.toHaveText(second);
  const third = await shown();
  await page.keyboard.press("1");
  await expect.poll(() => owner.marked()).toEqual([]);
  await page.keyboard.press("Enter");
  await expect(card).toContainText("2 texts reviewed.");
  const reviews = () =>
    Object.fromEntries(
      project.export("--rows", "reviews").map((row) => [row.text, [row.label, row.rationales]]),
    );
  expect(reviews()).toEqual({ [first]: ["bad", [[4, 9]]], [third]: ["good", []] });
  await owner.button("Take the last back").dblclick();
  await expect(owner.highlighter).toHaveText(third);
  await expect(owner.button("Take the last back")).not.toBeFocused();
  expect(Object.keys(reviews())).toEqual([first]);
  await shown();
  await page.keyboard.press("Enter");
  await expect(card).toContainText("2 texts reviewed.");
});

test("a file of another model's labels becomes proposals, which are reviewed and removed", async ({
  server,
  owner,
  page,
}) => {
  const project = server.project(["flat beer", "crisp beer"]);
  await owner.open(project, "Texts");
  await owner.choose("llm.csv", "text,label,rationales,p\nflat beer,bad,flat,0.9\ncrisp beer,bad,,0.55\n");
  await owner.field("The rows are").selectOption("proposals");
  await owner.field("The model's name").fill("<i>llm</i>");
  await owner.field("Confidence column").selectOption("p");
  await owner.button("Import").click();
  await expect(page.getByText("Read 2 rows: kept 2 proposals.")).toBeVisible();
  await page.getByRole("link", { name: "Go through them" }).click();
  await owner.field("Go through").selectOption("Proposals of <i>llm</i>");
  await expect(page.getByText("<i>llm</i> says bad, 55% sure.")).toBeVisible();
  await owner.label("good").check();
  await owner.button("Accept").dblclick();
  await expect(page.getByText("says bad, 90% sure.")).toBeVisible();
  await owner.button("Pass").click();
  await expect(page.getByText("There is nothing more to review here.")).toBeVisible();
  expect(project.export("--rows", "reviews")).toMatchObject([{ text: "crisp beer", label: "good" }]);
  await owner.tab("Texts");
  await owner.confirm(owner.button("Remove the proposals of <i>llm</i>"), "accept");
  await expect(page.getByRole("heading", { name: "Proposals" })).toBeHidden();
});
