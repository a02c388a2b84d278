import { readFileSync } from "node:fs";
import { expect, type Locator, test } from "@playwright/test";
import type { Project } from "./server";
import { Words } from "./words";

/** The owner's console. */
export class Console extends Words {
  async open(project: Project, tab: string): Promise<void> {
    await this.page.goto(project.server.ownerLink);
    await this.page.getByRole("link", { name: project.name, exact: true }).click();
    await this.tab(tab);
  }

  async tab(name: string): Promise<void> {
    const link = this.page.getByRole("navigation").getByRole("link", { name, exact: true });
    const more = this.page.getByRole("navigation").getByRole("button", { name: "More" });
    await link.or(more).first().waitFor();
    if (await link.isHidden()) await more.click();
    await link.click();
    // Until then the last tab is still there, and may have a field of the same name.
    await expect(link).toHaveAttribute("aria-current", "page");
  }

  field(label: string): Locator {
    return this.page.getByLabel(label).first();
  }

  async choose(name: string, contents: string | Buffer): Promise<void> {
    await this.page
      .locator("[type=file]:visible")
      .setInputFiles({ name, mimeType: "", buffer: Buffer.from(contents) });
  }

  /** The latest job of a kind, once it is in that state. */
  async job(kind: string, state = "Done"): Promise<Locator> {
    const job = this.page.locator(`[data-kind=${kind}]`).first();
    // A learning curve fits dozens of classifiers, which takes minutes on two slow cores.
    test.setTimeout(600_000);
    await expect(job).toHaveAttribute("data-state", state, { timeout: 300_000 });
    return job;
  }

  async download(button: string): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(button).click()]);
    return readFileSync(await download.path());
  }

  /** Clicks a button that asks first, and returns the question. */
  async confirm(button: Locator, answer: "accept" | "dismiss"): Promise<string> {
    const asked = this.page.waitForEvent("dialog").then(async (dialog) => {
      await dialog[answer]();
      return dialog.message();
    });
    await button.click();
    return asked;
  }
}
