import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { highlighted, SLIDES } from "./classroom";
import { chromium, expect, test } from "./fixtures";
import { REVIEW } from "./playground";

test.use(chromium({ webgpu: false }));

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

test("the static site works under a sub-path of a plain file server, and then without it", async ({
  server,
  playground,
  classroom,
  page,
}) => {
  server.run("site", "--out", "class/week 3");
  const files = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", "http://site").pathname).replace(
      /\/$/,
      "/index.html",
    );
    const body = await readFile(join(server.folder, path)).catch(() => undefined);
    const headers = {
      "content-type": TYPES[extname(path)] ?? "application/octet-stream",
      "cache-control": "no-store",
    };
    response.writeHead(body ? 200 : 404, headers).end(body);
  });
  await once(files.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${(files.address() as AddressInfo).port}/class/week%203/`);
  await playground.settled();
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  files.close().closeAllConnections();

  await page.reload();
  await playground.text.fill(REVIEW);
  await playground.drag(1, 2);
  await playground.expectWeights([1, 2]);

  await page.getByRole("link", { name: "Take the tour" }).click();
  await classroom.text.fill(REVIEW);
  await classroom.view("highlight").drag(1, 2);
  await classroom.button("Copy link").click();
  await page.reload();
  for (const slide of SLIDES) {
    await classroom.expectSlide(slide);
    if (slide === "r2a") {
      expect(await classroom.view("r2a").weightError(highlighted(REVIEW, [1, 2]).attention)).toBeLessThan(
        1e-4,
      );
    }
    if (slide === "fit") {
      await classroom.suggestAll();
      const [alone, highlighted] = await classroom.rightAnswers();
      expect(highlighted).toBeGreaterThan(alone);
    }
    await page.keyboard.press("ArrowRight");
  }
  await expect(classroom.slide).toContainText("This step needs a server");
  await expect(classroom.slide.locator(".card")).toHaveCSS("gap", "5.6px");
  await page.getByRole("link", { name: "playground" }).click();
  await playground.settled();
});
