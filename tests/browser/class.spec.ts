import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Locator } from "@playwright/test";
import { Annotator } from "./annotator";
import { cosineDistance, highlighted } from "./classroom";
import { chromium, expect, PHONE, test } from "./fixtures";
import { REVIEW } from "./playground";
import type { Span } from "./server";

// Under any other name than localhost, plain HTTP is not a secure context, as on a school's network.
const { launchOptions } = chromium({ webgpu: false });
test.use({
  launchOptions: {
    ...launchOptions,
    args: ["--host-resolver-rules=MAP teacher.test 127.0.0.1", "--no-proxy-server"],
  },
});

const STUDENTS = 30;

/** Reads a QR code from its pixels, as a camera would. */
async function scan(code: Locator): Promise<string> {
  // The page's policy would refuse a script tag, or a fetch of the picture.
  await code.page().evaluate(readFileSync(createRequire(import.meta.url).resolve("jsqr"), "utf8"));
  const picture = (await code.screenshot()).toString("base64");
  return code.page().evaluate(`(async () => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob("${picture}"), (c) => c.charCodeAt(0))]));
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    return jsQR(canvas.getImageData(0, 0, image.width, image.height).data, image.width, image.height).data;
  })()`);
}

function meanDistance(rows: number[][]): number {
  const pairs = rows.flatMap((a, index) => rows.slice(0, index).map((b) => cosineDistance(a, b)));
  return pairs.reduce((sum, distance) => sum + distance) / pairs.length;
}

test("thirty students scan the code and highlight over plain HTTP, and the projector follows", async ({
  classroom,
  page,
  browser,
  server,
}) => {
  const address = server.origin.replace("127.0.0.1", "teacher.test");
  await page.goto(`${address}/classroom#step=class`);
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  await classroom.text.fill(REVIEW);
  await page.getByLabel("The owner's link").fill(server.ownerLink);
  await classroom.button("Sign in").click();
  await classroom.button("Start the class").click();
  await classroom.button("Present").click();
  const link = await scan(page.locator(".qr"));
  expect(link).toContain(`${address}/annotate?invite=`);

  const runs: Span[] = [
    [16, 16],
    [14, 16],
    [9, 11],
    [7, 16],
    [15, 17],
  ];
  const attend = async (number: number) => {
    const student = new Annotator(await browser.newPage(PHONE));
    await student.page.goto(link);
    await student.button("I agree, start").tap();
    const [first, last] = runs[number % runs.length];
    await expect(student.word(last)).toBeVisible();
    await (first === last ? student.word(first).tap() : student.swipe(first, first + 1, last));
    await student.submit(number < 28 ? "negative" : "positive");
    await student.at("Thank you");
    await student.page.close();
  };
  for (let done = 0; done < STUDENTS; done += runs.length) {
    await Promise.all(runs.map((_, index) => attend(done + index)));
    await expect(classroom.slide).toContainText(`${done + runs.length} answers`);
  }

  await expect(classroom.slide).toBeInViewport({ ratio: 1 });
  await page.reload();
  await expect(classroom.slide).toContainText("30 answers, 28 negative, 2 positive");
  const kinds = runs.map((run) => highlighted(REVIEW, run));
  const all = Array.from({ length: STUDENTS }, (_, number) => kinds[number % runs.length]);
  expect(await classroom.distance("highlights")).toBeCloseTo(meanDistance(all.map(({ bits }) => bits)), 4);
  expect(await classroom.distance("attentions")).toBeCloseTo(
    meanDistance(all.map(({ attention }) => attention)),
    4,
  );
  expect((await classroom.view("highlights").weights())[16]).toBeCloseTo(0.8, 5);
  await classroom.expectAccessible();

  // Another browser, such as the lectern's, finds the class.
  await page.evaluate(() => localStorage.removeItem("r2a/1/owner/class"));
  await page.reload();
  await page.getByRole("button", { name: "Rejoin" }).click();
  page.once("dialog", (dialog) => dialog.accept());
  await classroom.button("End the class").click();
  await expect(classroom.slide).toContainText(/Ended: service.*30 answers/s);
  await page.goto(link);
  await expect(page.getByRole("heading")).toHaveText("This study cannot be opened");
  const projects = await server.call("GET", "projects", server.ownerLink.split("=")[1]);
  expect(projects).toMatchObject([{ annotations: STUDENTS, settings: { state: "closed" } }]);
});

test("at localhost the code takes the server's network address, or says that there is none", async ({
  classroom,
  page,
  server,
}) => {
  await page.goto(server.ownerLink);
  await page.getByRole("link", { name: "Classroom" }).click();
  await classroom.button("6 Class").click();
  await classroom.button("Start the class").click();
  await expect(classroom.alerts).toContainText("Phones cannot reach this address");
  await page.route("**/addresses", (route) => route.fulfill({ json: ["http://teacher.test:81/"] }));
  await page.reload();
  await expect(page.getByLabel("This computer's address")).toHaveValue("http://teacher.test:81/");
  expect(await scan(page.locator(".qr"))).toContain("http://teacher.test:81/annotate?invite=");
  await expect(classroom.alerts).toHaveCount(0);

  await page.getByLabel("This computer's address").fill("10.0.0.7:8080");
  await page.goBack();
  await classroom.button("6 Class").click();
  expect(await scan(page.locator(".qr"))).toContain("http://10.0.0.7:8080/annotate?invite=");
});
