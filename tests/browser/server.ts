import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const R2A = resolve(process.env.R2A ?? "../target/release/r2a");

export type Span = [number, number];
export type Row = { id?: string; text: string; label?: string; rationales?: Span[]; [key: string]: unknown };

/** An `r2a serve` with a data directory of its own, and the commands that share it. */
export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), "r2a-"));
  origin = "";
  /** What it printed on its first start, which works once. */
  firstLink = "";
  private lastingLink = "";
  private process?: ChildProcess;
  private projects = 0;

  /** After a kill, it comes back at the same address. */
  async start(...options: string[]): Promise<this> {
    const address = this.origin ? new URL(this.origin).host : "127.0.0.1:0";
    const server = spawn(R2A, ["serve", "--addr", address, "--data-dir", this.folder, ...options], {
      stdio: ["ignore", "pipe", "inherit"],
      // No test reaches the hub, or reads what its user has downloaded.
      env: { ...process.env, HF_HUB_OFFLINE: "1", HF_HUB_CACHE: join(this.folder, "hub") },
    });
    // A test that fails never reaches its own `remove`.
    process.once("exit", () => server.kill());
    const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
    const lastWord = async () => (await lines.next()).value.split(" ").at(-1);
    this.origin = new URL(await lastWord()).origin;
    this.firstLink ||= await lastWord();
    this.process = server;
    return this;
  }

  /** A link with the owner's token. Asking for it ends the first link. */
  get ownerLink(): string {
    this.lastingLink ||= this.run<{ url: string }>("owner-token", "--base-url", this.origin)[0].url;
    return this.lastingLink;
  }

  get pid(): number {
    return this.process?.pid ?? 0;
  }

  async kill(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  /** The lines of JSON that a command prints. */
  run<T = Row>(...words: string[]): T[] {
    const storage = ["project", "owner-token"].includes(words[0]) ? ["--data-dir", "."] : [];
    const printed = execFileSync(R2A, [...words, ...storage], {
      cwd: this.folder,
      stdio: "pipe",
      maxBuffer: 1e8,
    });
    return printed
      .toString()
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** The answer to a request that must succeed. */
  async call(method: string, route: string, token: string, body?: object) {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${this.origin}/api/v1/${route}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.status === 204 ? null : response.json();
  }

  write(name: string, rows: Row[]): string {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), rows.map((row) => JSON.stringify(row)).join("\n"));
    return name;
  }

  /** A new project with these questions. */
  projectOf(questions: object[], texts: string[], ...options: string[]): Project {
    writeFileSync(join(this.folder, "codebook.json"), JSON.stringify({ questions }));
    return this.create(texts, ["--codebook", "codebook.json", ...options]);
  }

  /** A new project with the labels good and bad. */
  project(texts: string[], ...options: string[]): Project {
    return this.create(texts, ["--labels", "good,bad", ...options]);
  }

  private create(texts: string[], options: string[]): Project {
    const name = `Beer ${++this.projects}`;
    // Most tests need to know which text comes next.
    const order = options.includes("--order") ? [] : ["--order", "import"];
    const create = ["project", "create", name, "--base-url", this.origin, ...order, ...options];
    const project = new Project(this, name, this.run<{ url: string }>(...create)[0].url);
    project.import(texts.map((text, index) => ({ id: `t${index + 1}`, text })));
    return project;
  }
}

export class Project {
  constructor(
    readonly server: Server,
    readonly name: string,
    readonly url: string,
  ) {}

  import(rows: Row[], ...options: string[]): void {
    this.server.run("project", "import", this.name, this.server.write("rows.jsonl", rows), ...options);
  }

  /** A call to one of this project's routes, as the owner. */
  api(method: string, end: string, body?: object) {
    return this.server.call(
      method,
      `projects/${encodeURIComponent(this.name)}${end}`,
      this.server.ownerLink.split("=")[1],
      body,
    );
  }

  set(...options: string[]): void {
    this.server.run("project", "set", this.name, ...options);
  }

  export(...options: string[]): Row[] {
    return this.server.run("project", "export", this.name, ...options);
  }
}
