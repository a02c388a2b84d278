import { chromium, expect, test } from "./fixtures";

test.use(chromium({ webgpu: false }));

for (const path of ["playground", "annotate", "console", "classroom"]) {
  test(`markup that gets into /${path} runs no script and loads nothing from elsewhere`, async ({
    page,
    server,
  }) => {
    await page.goto(`${server.origin}/${path}`);
    const elsewhere = server.origin.replace("127.0.0.1", "localhost");
    const blocked = await page.evaluate((elsewhere) => {
      const markup = `<script>document.title = "taken"</script><img src="${elsewhere}/icon.svg">`;
      document.body.append(document.createRange().createContextualFragment(markup));
      const directives: string[] = [];
      return new Promise<string[]>((resolve) =>
        document.addEventListener("securitypolicyviolation", (event) => {
          if (directives.push(event.effectiveDirective) === 2) resolve(directives.sort());
        }),
      );
    }, elsewhere);
    expect(blocked).toEqual(["img-src", "script-src-elem"]);
    expect(await page.title()).not.toBe("taken");
  });
}

test("the console alone refuses to be framed", async ({ request, server }) => {
  const refuses = async (path: string) =>
    (await request.get(`${server.origin}/${path}`))
      .headers()
      ["content-security-policy"].includes("frame-ancestors");
  expect(await Promise.all(["console", "console.html", "annotate"].map(refuses))).toEqual([
    true,
    true,
    false,
  ]);
});
