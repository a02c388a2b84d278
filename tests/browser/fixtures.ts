import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";
import { Playground, R2A } from "./playground";

const executablePath =
  process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

/** Headless Chromium has a (software) WebGPU adapter only with the flag. */
export function chromium({ webgpu }: { webgpu: boolean }) {
  return { launchOptions: { executablePath, args: webgpu ? ["--enable-unsafe-webgpu"] : [] } };
}

export const test = base.extend<{ playground: Playground }, { origin: string }>({
  origin: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = spawn(R2A, ["serve", "--addr", "127.0.0.1:0"], { stdio: ["ignore", "pipe", "inherit"] });
      const [line] = await once(createInterface(server.stdout), "line");
      await use(new URL(line.split(" ").at(-1)).origin);
      server.kill();
    },
    { scope: "worker" },
  ],
  playground: async ({ page, origin }, use) => {
    await use(new Playground(page, origin));
  },
});

export { expect };
