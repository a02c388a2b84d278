import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { R2A, type Server } from "../browser/server";

/** Runs `r2a project`. Peak memory is the kernel's high-water mark, read until the process ends. */
export async function measure(server: Server, ...words: string[]) {
  const started = performance.now();
  const child = spawn(R2A, ["project", ...words, "--data-dir", "."], {
    cwd: server.folder,
    stdio: "inherit",
  });
  let peak = 0;
  const watch = setInterval(() => {
    peak = Math.max(
      peak,
      Number(readFileSync(`/proc/${child.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1] ?? 0),
    );
  }, 5);
  const [status] = await once(child, "exit");
  clearInterval(watch);
  expect(status).toBe(0);
  const seconds = (performance.now() - started) / 1000;
  return { command: words.join(" "), seconds, peakMegabytes: (peak * 1024) / 1e6 };
}
