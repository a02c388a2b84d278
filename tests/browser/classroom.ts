import { expect, type Locator, type Page } from "@playwright/test";
import { attend } from "./playground";
import type { Span } from "./server";
import { Words } from "./words";

export const SLIDES = "highlight r2a questions inside what-if fit curve domains annotators class".split(" ");

export function cosineDistance(a: number[], b: number[]): number {
  const dot = (a: number[], b: number[]) => a.reduce((sum, value, index) => sum + value * b[index], 0);
  return 1 - dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}

/** What the command line makes of a text with these runs of words highlighted, and the runs as bits and spans. */
export function highlighted(text: string, ...runs: Span[]) {
  const { tokens } = attend(text, []);
  const spans = runs.map(([first, last]): Span => [tokens[first][0], tokens[last][1]]);
  const bits = tokens.map((_, word) => Number(runs.some(([first, last]) => first <= word && word <= last)));
  return { bits, spans, attention: attend(text, spans).attention };
}

export class Classroom extends Words {
  readonly slide: Locator;
  readonly text: Locator;
  readonly alerts: Locator;

  constructor(
    page: Page,
    readonly origin: string,
  ) {
    super(page);
    this.slide = page.locator(".slide");
    this.text = page.getByLabel("Text", { exact: true });
    this.alerts = page.locator("[role=alert]:has(span)");
  }

  async open(step: string, text?: string): Promise<void> {
    await this.page.goto(`${this.origin}/classroom#step=${step}`);
    // If only the fragment has changed, the last slide is still there, and has settled.
    if (SLIDES.includes(step)) await expect(this.slide).toHaveAttribute("data-slide", step);
    if (text !== undefined) await this.text.fill(text);
    await this.settled();
  }

  async settled(): Promise<void> {
    await expect(this.slide).toBeVisible();
    await expect(this.page.locator("[aria-busy=true]")).toHaveCount(0);
  }

  async expectSlide(name: string): Promise<void> {
    await expect(this.slide).toHaveAttribute("data-slide", name);
    await this.settled();
  }

  view(name: string): Words {
    return new Words(this.page, this.page.locator(`[data-view=${name}]`));
  }

  async distance(name: string): Promise<number> {
    await this.settled();
    return Number(
      (await this.page.locator(`[data-distance=${name}]`).getAttribute("data-value")) ?? Number.NaN,
    );
  }

  /** How many test texts step 5's classifiers get right: on labels alone, and with the highlights. */
  async rightAnswers(): Promise<number[]> {
    await this.settled();
    const cards = this.page.locator("[data-classifier]");
    return cards.evaluateAll((all) => all.map((card) => Number(card.dataset.value)));
  }

  /** Takes the suggested highlight for each of step 5's training texts. */
  async suggestAll(): Promise<void> {
    for (let text = 1; text <= 8; text++) {
      await this.button(`${text}`).click();
      await this.button("Suggest a highlight").click();
    }
    await expect(this.slide).toContainText("8 of 8 texts highlighted");
  }

  /** Gives the page a file, and returns what it says of it. */
  async load(kind: string, file: Parameters<Locator["setInputFiles"]>[0]): Promise<string> {
    const files = this.page.locator("details");
    if ((await files.getAttribute("open")) === null) await files.locator("summary").click();
    await files.getByLabel(new RegExp(`^${kind}`)).setInputFiles(file);
    const name = typeof file === "string" ? file.split("/").at(-1) : (file as { name: string }).name;
    return files.locator("[role=status], [role=alert]").filter({ hasText: name }).innerText();
  }
}
