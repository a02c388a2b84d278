// A worker's name, consent and code are theirs.
import type { Browser } from "@playwright/test";
import { Annotator } from "./annotator";
import { Console } from "./console";
import { chromium, expect, test } from "./fixtures";

// So that the page's requests can be intercepted.
test.use({ ...chromium({ webgpu: false }), serviceWorkers: "block" });

const TEXTS = ["warm flat beer", "crisp clean finish", "stale malt", "lovely hops", "thin head"];

async function enterAs(worker: Annotator, name: string): Promise<void> {
  await worker.page.getByLabel("Your name").fill(name);
  await worker.button("I agree, start").click();
}

async function elsewhere(browser: Browser, url: string): Promise<Annotator> {
  const worker = new Annotator(await browser.newPage());
  await worker.page.goto(url);
  return worker;
}

test("a name is taken in another browser, but for either kind of personal link", async ({
  server,
  annotator,
  page,
  browser,
}) => {
  const project = server.project([TEXTS[0]], "--id-parameter", "worker");
  await page.goto(project.url);
  await enterAs(annotator, "w1");
  await annotator.submit();
  const code = await annotator.code.innerText();
  const other = await elsewhere(browser, project.url);
  await enterAs(other, "W1");
  await expect(other.page.getByText("That name is taken")).toBeVisible();
  await other.page.close();

  await page.getByText("Carry on from another device").click();
  const links = [await page.getByLabel("Your personal link").inputValue()];
  const owner = new Console(page);
  await owner.open(project, "Workers");
  await owner.field("Their name or id").fill("w1");
  await owner.button("Make their link").click();
  links.push(await owner.field("For w1 alone").inputValue());
  for (const link of links) {
    const phone = await elsewhere(browser, link);
    await phone.button("I agree, start").click();
    await expect(phone.code).toHaveText(code);
    await phone.page.close();
  }
});

test("the next person at a browser sees no code or answer, and the first one's name then opens nothing", async ({
  server,
  annotator,
  page,
}) => {
  const project = server.project([TEXTS[0]], "--id-parameter", "worker", "--overlap", "2");
  await page.goto(project.url);
  await enterAs(annotator, "w1");
  await annotator.submit();
  const code = await annotator.code.innerText();
  await page.goto("about:blank");
  await page.goto(project.url);
  await expect(page.getByText("Working as w1. Not you?")).toBeVisible();
  await annotator.at("Someone has finished in this browser");
  await annotator.expectAccessible();
  await annotator.button("I am someone else").click();
  await enterAs(annotator, "w2");
  await annotator.submit("good");
  await expect(annotator.code).not.toHaveText(code);

  const second = await annotator.code.innerText();

  await annotator.button("Not you?").click();
  await enterAs(annotator, "w1");
  await expect(page.getByText("That name is taken")).toBeVisible();
  await page.reload();
  await expect(annotator.code).toHaveText(second);
  expect(project.export().map((row) => [row.annotator, row.label])).toEqual([
    ["w1", "bad"],
    ["w2", "good"],
  ]);
});

test("a worker from before there were keys can enter again", async ({ server, annotator, page }) => {
  const project = server.project(TEXTS, "--id-parameter", "worker");
  await page.goto(project.url);
  await enterAs(annotator, "w1");
  await annotator.at("Text 1");
  await page.evaluate(() => {
    for (const key of Object.keys(localStorage).filter((key) => key.includes("/key/")))
      localStorage.removeItem(key);
  });
  await page.reload();
  await annotator.button("Not you?").click();
  await enterAs(annotator, "w1");
  await annotator.at("Text 1");
});

test("a consent text that changes is asked again, before the start and amid the work", async ({
  server,
  annotator,
  page,
}) => {
  const project = server.project(TEXTS, "--consent", "First terms");
  await page.goto(project.url);
  await expect(page.getByText("First terms")).toBeVisible();
  project.set("--consent", "Second terms");
  await annotator.button("I agree, start").click();
  await expect(page.getByText("Second terms")).toBeVisible();
  await annotator.button("I agree, start").click({ position: { x: 9, y: 9 } });
  await annotator.holds(2);

  await project.api("DELETE", "/invites");
  project.set("--consent", "Third terms");
  await annotator.submit();
  await expect(page.getByText("Third terms")).toBeVisible();
  await annotator.button("I agree, carry on").click();
  await annotator.at("Text 2");
  await annotator.holds(3);
  project.set("--consent", "Fourth terms");
  await annotator.submit();
  await annotator.button("I do not agree").click();
  await expect(annotator.code).toBeVisible();
  const records = server.run<{ agreements: unknown[] }>("project", "consents", project.name);
  expect([records.map((record) => record.agreements.length), project.export().length]).toEqual([
    [0, 1, 1, 0],
    2,
  ]);
});

test("a code that was earned is shown with the study paused, and with no server", async ({
  server,
  annotator,
  page,
}) => {
  const project = server.project([TEXTS[0]]);
  await annotator.start(project);
  await annotator.submit();
  const code = await annotator.code.innerText();
  project.set("--state", "paused");
  project.import([{ text: "more" }]);
  await Promise.all([page.waitForResponse("**/next"), page.reload()]);
  await expect(annotator.code).toHaveText(code);
  await page.route("**/api/**", (route) => route.abort());
  await page.reload();
  await expect(annotator.pending).toContainText("cannot be reached");
  await expect(annotator.code).toHaveText(code);

  await page.unrouteAll();
  await project.api("POST", "/erasures", { worker: "ann" });
  await page.reload();
  await annotator.at("You had finished");
});

test("an answer that the server turns out to lack is sent again", async ({ server, annotator, page }) => {
  const project = server.project([TEXTS[0]]);
  // As if the server had taken it, and had then been restored from a backup.
  await page.route("**/annotation", (route) => route.fulfill({ json: { lease: "", model: null } }), {
    times: 1,
  });
  await annotator.start(project);
  await annotator.submit();
  await annotator.at("Thank you");
  expect(project.export()).toHaveLength(1);
});

test("an answer that another device has given is refused in words, and not called stored", async ({
  server,
  annotator,
  browser,
}) => {
  const project = server.project([TEXTS[0]]);
  await annotator.start(project);
  await annotator.at("Text 1");
  const phone = await elsewhere(browser, `${project.url}&worker=ann`);
  await phone.button("I agree, start").click();
  await phone.at("Text 1");
  await annotator.submit("good");
  await annotator.button("Back to my last answer").click();
  await annotator.submit("bad", "Save the change");
  await annotator.at("Thank you");
  await phone.submit("good");
  await expect(
    phone.page.getByText("was not stored. This text has been answered in another browser"),
  ).toBeVisible();
  await phone.button("Give it up").click();
  await phone.at("The work under this name is done");
  await phone.page.close();
  expect(project.export().map((row) => row.label)).toEqual(["bad"]);
});
