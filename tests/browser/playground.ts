import { execFileSync } from "node:child_process";
import { expect, type Locator, type Page, type Worker } from "@playwright/test";
import { R2A, type Span } from "./server";
import { Words } from "./words";

export const REVIEW =
  "👍🏽 Crisp calamari, unforgettable tiramisù.\nBut the waiter didn't care and the waiter was rude.";

/** What the command line makes of one row. */
export function attend(text: string, rationales: Span[]): { tokens: Span[]; attention: number[] } {
  const command = 'cat | "$0" attend --device cpu /dev/stdin';
  const input = JSON.stringify({ text, rationales });
  return JSON.parse(
    execFileSync("sh", ["-c", command, R2A], { input, stdio: "pipe", maxBuffer: 1e8 }).toString(),
  );
}

export class Playground extends Words {
  readonly backend: Locator;
  readonly text: Locator;

  constructor(
    page: Page,
    readonly origin: string,
  ) {
    super(page);
    this.backend = page.locator("[data-backend]");
    this.text = page.getByLabel("Text", { exact: true });
  }

  async open(query = "", text?: string): Promise<void> {
    await this.page.goto(`${this.origin}/playground${query}`);
    if (text !== undefined) await this.text.fill(text);
    await this.settled();
  }

  /** Asserts that the weights are those of `r2a attend` with these runs of words highlighted. */
  async expectWeights(...runs: Span[]): Promise<number> {
    await this.settled();
    const text = await this.text.inputValue();
    const { tokens } = attend(text, []);
    const { attention } = attend(
      text,
      runs.map(([first, last]) => [tokens[first][0], tokens[last][1]]),
    );
    const error = await this.weightError(attention);
    expect(error).toBeLessThan(1e-4);
    return error;
  }

  async gpuWorker(): Promise<Worker> {
    for (const worker of this.page.workers()) {
      if ((await worker.evaluate(() => self.name)) === "webgpu_worker") return worker;
    }
    throw new Error("there is no WebGPU worker");
  }

  /** The WebGPU dispatches and read-backs that one click on a word costs. */
  async gpuCalls(word: number): Promise<Record<string, number>> {
    const worker = await this.gpuWorker();
    await worker.evaluate(`{
      self.calls = { dispatches: 0, readBacks: 0 };
      self.counting ??= [
        [GPUComputePassEncoder, "dispatchWorkgroups", "dispatches"],
        [GPUComputePassEncoder, "dispatchWorkgroupsIndirect", "dispatches"],
        [GPUBuffer, "mapAsync", "readBacks"],
      ].map(([{ prototype }, method, count]) => {
        const original = prototype[method];
        prototype[method] = function (...values) { calls[count] += 1; return original.apply(this, values); };
      });
    }`);
    await this.word(word).click();
    await this.settled();
    return worker.evaluate("calls");
  }
}
