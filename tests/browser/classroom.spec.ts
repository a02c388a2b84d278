import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Classroom, cosineDistance, highlighted, SLIDES } from "./classroom";
import { chromium, expect, PHONE, test } from "./fixtures";
import { REVIEW } from "./playground";

test.use(chromium({ webgpu: false }));

const FIGURES = JSON.parse(readFileSync("../static/classroom.json", "utf8"));
const file = (name: string, text: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

for (const [name, device] of Object.entries({
  "a projector": { viewport: { width: 1280, height: 720 } },
  "a phone in the dark": { ...PHONE, colorScheme: "dark" as const },
})) {
  test.describe(`on ${name}`, () => {
    test.use(device);

    test("the arrows walk the whole tour and back, and each slide is accessible", async ({
      classroom,
      page,
    }) => {
      await classroom.open("1");
      for (const slide of SLIDES) {
        await classroom.expectSlide(slide);
        await classroom.expectAccessible();
        await page.keyboard.press("ArrowRight");
      }
      for (const slide of SLIDES.toReversed()) {
        await classroom.expectSlide(slide);
        await page.keyboard.press("ArrowLeft");
      }
      await page.goBack();
      await classroom.expectSlide("r2a");
      await expect(classroom.alerts).toHaveCount(0);
    });
  });
}

test("presenter mode has larger type, and every slide fits the screen", async ({ classroom, page }) => {
  await classroom.open("1");
  const type = () =>
    classroom.words.first().evaluate((word) => Number.parseFloat(getComputedStyle(word).fontSize));
  const before = await type();
  await page.keyboard.press("p");
  await expect.poll(type).toBeGreaterThan(1.2 * before);
  for (const slide of SLIDES) {
    await classroom.expectSlide(slide);
    await expect(classroom.slide).toBeInViewport({ ratio: 1 });
    await page.keyboard.press("PageDown");
  }
});

test("on a small projector, a long text leaves the distances and a word's value in sight", async ({
  classroom,
  page,
}) => {
  await page.setViewportSize({ width: 1024, height: 768 });
  await classroom.open("r2a", "Unforgettably rude ".repeat(100));
  await classroom.button("Present").click();
  await classroom.view("highlight").drag(0, 2);
  for (const part of await page.locator(".slide, .pointed b").all())
    await expect(part).toBeInViewport({ ratio: 0.99 });
});

test("the distances follow a drag, and are those of the command line's attention", async ({
  classroom,
  page,
}) => {
  await classroom.open("r2a", REVIEW);
  const highlight = classroom.view("highlight");
  await highlight.moveTo(13);
  await page.mouse.down();
  for (const last of [14, 16]) {
    await highlight.moveTo(last);
    await classroom.settled();
    const { bits, attention } = highlighted(REVIEW, [13, last]);
    const oracle = await classroom.view("oracle").weights();
    expect(await classroom.view("r2a").weightError(attention)).toBeLessThan(1e-4);
    expect(await classroom.distance("highlight-oracle")).toBeCloseTo(cosineDistance(bits, oracle), 4);
    expect(await classroom.distance("r2a-oracle")).toBeCloseTo(cosineDistance(attention, oracle), 4);
    expect(await classroom.distance("highlight-r2a")).toBeCloseTo(cosineDistance(bits, attention), 4);
  }
  await page.mouse.up();
  await expect(classroom.slide).toContainText("restaurant-service, a task that R2A was trained on");
  await expect(page.locator("[data-view=oracle] .pointed")).toHaveText(/^rude\d+\.\d%$/);
  await page.keyboard.press("ArrowRight");
  await classroom.expectSlide("questions");
});

test("a text that has the keyboard's focus keeps the arrows until Escape", async ({ classroom, page }) => {
  await classroom.open("r2a");
  await classroom.view("r2a").highlighter.focus();
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("[data-view=r2a] .pointed")).toContainText("pasta");
  await classroom.expectSlide("r2a");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowRight");
  await classroom.expectSlide("questions");
});

test("Back turns the page and keeps what was typed, but undoes the choice of an example", async ({
  classroom,
  page,
}) => {
  await classroom.open("1");
  const example = await classroom.text.inputValue();
  const marked = await classroom.view("highlight").marked();
  await page.keyboard.press("ArrowRight");
  await classroom.expectSlide("r2a");
  await classroom.text.press("Control+End");
  await page.keyboard.insertText(" And this is a sentence of my own.");
  await page.goBack();
  await classroom.expectSlide("highlight");
  const mine = `${example} And this is a sentence of my own.`;
  await expect(classroom.text).toHaveValue(mine);
  expect(marked.length).toBeGreaterThan(0);
  expect(await classroom.view("highlight").marked()).toEqual(marked);

  await page.getByRole("group", { name: "Examples" }).getByRole("button").nth(1).click();
  await expect(classroom.text).not.toHaveValue(mine);
  await page.goBack();
  await expect(classroom.text).toHaveValue(mine);
});

test("a link brings back the text, both highlights and the step", async ({ classroom, page, browser }) => {
  const text = `${REVIEW} <b>&check=0#"100%"`;
  await page.context().grantPermissions(["clipboard-read"]);
  await classroom.open("questions", text);
  await classroom.view("first").drag(14, 16);
  await classroom.view("second").drag(1, 2);
  await page.getByRole("group", { name: "Other question" }).getByText("noise").click();
  await classroom.button("Copy link").click();
  const link = await page.evaluate(() => navigator.clipboard.readText());

  const other = new Classroom(await browser.newPage(), classroom.origin);
  const requests: string[] = [];
  other.page.on("request", (request) => requests.push(request.url()));
  await other.page.goto(link);
  await other.expectSlide("questions");
  await expect(other.text).toHaveValue(text);
  await expect(other.slide).toContainText("Highlighted for noise");
  expect([await other.view("first").marked(), await other.view("second").marked()]).toEqual([
    [14, 15, 16],
    [1, 2],
  ]);
  const [first, second] = [highlighted(text, [14, 16]).attention, highlighted(text, [1, 2]).attention];
  expect(await other.view("second").weightError(second)).toBeLessThan(1e-4);
  expect(await other.distance("attentions")).toBeCloseTo(cosineDistance(first, second), 4);
  expect(requests.join()).not.toContain("calamari");

  for (const damaged of [
    link.slice(0, -30),
    link.replace("Crisp", "Crimp"),
    `${link.split("#")[0]}#step=12`,
  ]) {
    await other.page.goto("about:blank");
    await other.page.goto(damaged);
    await expect(other.alerts).toContainText("Ask for the link again");
    await expect(other.text).toHaveValue(/^The pasta/);
  }
  await other.page.close();
});

test("each stage opens to this text's values", async ({ classroom, page }) => {
  await classroom.open("inside", "Rude waiter, unhelpful waiter");
  await classroom.view("r2a").drag(0, 1);
  const pieces = page.locator("[data-piece]");
  const open = async (stage: string) => {
    await page.getByRole("button", { name: stage }).click();
    await classroom.settled();
    return pieces.evaluateAll((pieces) => pieces.map((piece) => Number(piece.dataset.value)));
  };
  await expect(pieces.locator("bdi")).toHaveText([
    "rude",
    "waiter",
    ",",
    "un",
    "##hel",
    "##pf",
    "##ul",
    "waiter",
  ]);
  expect(await open("Rationale bits")).toEqual([1, 1, 0, 0, 0, 0, 0, 0]);
  expect(await open("Frequency")).toEqual([1, 0.5, 0, 0, 0, 0, 0, 0.5]);
  const [scores, softmax] = [await open("Scores"), await open("Softmax")];
  expect(Math.log(softmax[0] / softmax[7])).toBeCloseTo(scores[0] - scores[7], 3);
  expect(softmax[0]).toBeCloseTo(highlighted("Rude waiter, unhelpful waiter", [0, 1]).attention[0], 4);
  const states = await open("Encoder states");
  expect(new Set(states).size).toBe(8);
  await page.getByLabel("Unit").fill("150");
  await expect(classroom.slide).toContainText("unit 151 of 200");
  expect(await open("Encoder states")).not.toEqual(states);
});

test("shifting, noise and the frequency switch each move the attention", async ({ classroom, page }) => {
  await classroom.open("what-if", REVIEW);
  await classroom.view("before").drag(1, 2);
  expect(await classroom.distance("attentions")).toBeCloseTo(0, 6);
  await page.getByLabel("Shift").fill("3");
  await expect.poll(() => classroom.view("after").marked()).toEqual([4, 5]);
  await classroom.settled();
  expect(await classroom.view("after").weightError(highlighted(REVIEW, [4, 5]).attention)).toBeLessThan(1e-4);
  await classroom.button("Reset").click();
  await page.getByLabel("Frequency feature").uncheck();
  expect(await classroom.distance("highlights")).toBeCloseTo(0, 6);
  expect(await classroom.distance("attentions")).toBeGreaterThan(1e-3);
  await page.getByLabel("Noise", { exact: true }).fill("50");
  await expect.poll(() => classroom.distance("highlights")).toBeGreaterThan(0);
  expect(await classroom.view("before").marked()).toEqual([1, 2]);
});

test("the long experiments say where they are from, and give values to a pointer or the keyboard", async ({
  classroom,
  page,
}) => {
  await classroom.open("curve");
  await expect(classroom.slide).toContainText("from r2a compare");
  await classroom.slide.locator("circle").first().focus();
  await expect(page.locator(".reading")).toContainText(
    `${FIGURES.curves[0].lines[0].points[0].mean.toFixed(1)}%`,
  );

  await classroom.open("domains");
  const { source, target } = FIGURES.maps[0];
  const across = [...source, ...target].sort((a, b) => a.at[0] - b.at[0]);
  await page.locator(".map").first().press("ArrowRight");
  await expect(page.locator(".revealed")).toContainText(across[0].text);
  await page.locator(".map").first().locator("path").last().hover();
  await expect(page.locator(".revealed")).toContainText(across.at(-1).text);

  await classroom.open("annotators");
  await expect(classroom.slide.getByRole("heading", { level: 2 })).toHaveText(["sparing", "generous"]);
  const [sparing, generous] = [
    await classroom.view("first").marked(),
    await classroom.view("second").marked(),
  ];
  expect(generous.length).toBeGreaterThan(2 * sparing.length);
});

test("every slide saves as an SVG of shapes and text, and as a PNG", async ({ classroom, page }) => {
  const save = async (format: string) => {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      classroom.button(`Save as ${format}`).click(),
    ]);
    return readFileSync(await download.path());
  };
  await classroom.open("1", "A <script> & a rude\u0007 waiter");
  for (const slide of SLIDES) {
    await classroom.expectSlide(slide);
    const drawn = await page.evaluate((source) => {
      const svg = new DOMParser().parseFromString(source, "image/svg+xml");
      const tints = [...svg.querySelectorAll("rect[fill='rgb(247, 160, 40)']")].map((tint) =>
        tint.getAttribute("fill-opacity"),
      );
      const words = [...svg.querySelectorAll("text")].map((text) => text.textContent);
      return {
        words,
        tints: new Set(tints).size,
        faults: svg.querySelectorAll("parsererror, foreignObject, script").length,
      };
    }, (await save("SVG")).toString());
    expect(drawn.faults).toBe(0);
    expect(drawn.words).toContain(await page.locator("h1").innerText());
    expect(drawn.words).not.toContain("Undo");
    if (slide === "r2a")
      expect([drawn.words.filter((word) => word === "waiter").length, drawn.tints > 5]).toEqual([3, true]);
    const png = await save("PNG");
    expect([png.toString("latin1", 1, 4), png.readUInt32BE(16), png.length > 20_000]).toEqual([
      "PNG",
      2560,
      true,
    ]);
    await page.getByRole("button", { name: "Next" }).click({ force: true });
  }
});

test("an instructor's bundle, oracle, examples and figures are used, and a wrong file changes nothing", async ({
  classroom,
  page,
  server,
}) => {
  const rows = ["rude", "kind", "slow", "warm"].flatMap((word, index) =>
    ["staff", "host", "clerk"].map((who) => ({
      text: `${word} ${who} today`,
      label: `l${index % 2}`,
      rationales: [[0, 4]] as [number, number][],
    })),
  );
  const path = (name: string) => join(server.folder, name);
  for (const split of ["train", "dev"]) server.write(`own/${split}.jsonl`, rows);
  server.run("train", "--source", "own", "--updates", "2", "--device", "cpu", "--out", "own.r2a");
  const fit = ["fit", "--train", "own/train.jsonl", "--dev", "own/dev.jsonl", "--device", "cpu"];
  server.run(...fit, "--method", "trans", "--steps", "5", "--out", "staff.classifier");
  server.run(...fit, "--method", "svm", "--out", "svm.classifier");
  const example = server.write("one.jsonl", [{ text: REVIEW, rationales: [[3, 17]], question: "manners" }]);
  const [predicted] = server.run<{ attention: number[] }>("predict", "staff.classifier", example);
  const [attended] = server.run<{ attention: number[] }>("attend", "--model", "own.r2a", example);

  await classroom.open("r2a");
  expect(await classroom.load("Examples", path(example))).toContain("1 text, 1 with a highlight");
  await expect(classroom.slide).toContainText("No oracle: manners");
  await classroom.load("Bundle", path("own.r2a"));
  await classroom.load("Oracle", path("staff.classifier"));
  await expect(classroom.slide).toContainText("one that R2A was trained on: own.");

  writeFileSync(path("huge.r2a"), "");
  truncateSync(path("huge.r2a"), 201e6);
  writeFileSync(path("cut.r2a"), readFileSync(path("own.r2a")).subarray(0, 1e6));
  for (const [kind, wrong, cause] of [
    ["Bundle", path("staff.classifier"), "is an r2a classifier, and a bundle is needed"],
    ["Bundle", path("cut.r2a"), "cut off, damaged or not an r2a bundle"],
    ["Bundle", path("huge.r2a"), "limit of 200 MB"],
    ["Oracle", path("svm.classifier"), "svm, has no attention"],
    ["Examples", file("open.txt", "fine\nso [rude"), "line 2"],
    ["Figures", file("results.json", '{"version": 1}'), "classroom.json"],
  ] as const) {
    expect(await classroom.load(kind, wrong)).toContain(cause);
  }
  await classroom.settled();
  expect(await classroom.view("r2a").weightError(attended.attention)).toBeLessThan(1e-4);
  expect(await classroom.view("oracle").weightError(predicted.attention)).toBeLessThan(1e-4);

  const curves = [{ ...FIGURES.curves[0], task: "<i>mine" }];
  await classroom.load("Figures", file("classroom.json", JSON.stringify({ ...FIGURES, curves, maps: [] })));
  await classroom.button("5 Payoff").click();
  await classroom.button("Labels").click();
  await expect(classroom.slide).toContainText("Test accuracy on <i>mine");
  await page.keyboard.press("ArrowRight");
  await expect(page.locator(".map")).toHaveCount(2);
});

test("another language, no text, a long text and a missing model each get a plain message", async ({
  classroom,
  page,
}) => {
  await classroom.open("r2a", "Der Kellner war unfreundlich und das Essen kalt.");
  await expect(classroom.slide).toContainText("may not know this language");
  await classroom.text.fill("so ".repeat(301));
  await expect(classroom.alerts).toContainText("at most 300 words");
  await classroom.text.fill("");
  await classroom.text.blur();
  for (const slide of SLIDES.slice(1, 5)) {
    await classroom.expectSlide(slide);
    await expect(classroom.slide).not.toContainText(/NaN|language/);
    await page.keyboard.press("ArrowRight");
  }
  await page.route("**/model-start.r2a", (route) => route.fulfill({ body: "<html>" }));
  await page.reload();
  await expect(classroom.alerts).toContainText("not an r2a bundle");
});
