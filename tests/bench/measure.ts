import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { R2A, type Server } from "../browser/server";

/** The kernel's high-water mark of a process's memory. */
export function peakMegabytes(pid: number | string | undefined): number {
  const kibibytes = readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1] ?? 0;
  return Math.round(Number(kibibytes) * 1.024e-3);
}

/** Runs `r2a project`, and reads its peak memory until it ends. */
export async function measure(server: Server, ...words: string[]) {
  const started = performance.now();
  const child = spawn(R2A, ["project", ...words, "--data-dir", "."], {
    cwd: server.folder,
    stdio: "inherit",
  });
  let peak = 0;
  const watch = setInterval(() => {
    peak = Math.max(peak, peakMegabytes(child.pid));
  }, 5);
  const [status] = await once(child, "exit");
  clearInterval(watch);
  expect(status).toBe(0);
  const seconds = (performance.now() - started) / 1000;
  return { command: words.join(" "), seconds, peakMegabytes: peak };
}
