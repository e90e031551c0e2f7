import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { stringify } from "yaml";
import type { Evidence } from "../../src/core/evidence.js";
import type { JournalEvent } from "../../src/core/journal/events.js";
import { parseJournal } from "../../src/core/journal/file.js";
import { shellWord } from "../../src/core/shell.js";
import { startProvider } from "../../test/support/provider.js";
import { bash, call, scripted, submitPatch } from "../../test/support/script.js";
import type { BenchmarkOptions } from "../benchmark.js";
import type { RealFix } from "./real-fix.js";

/** A built checkout of Fix-Me, with a data folder of its own. */
export interface Build {
  name: "this" | "beside";
  root: string;
  data: string;
}

export interface Replayed {
  outcome: string;
  seconds: number;
  /** What `--json` printed as `evidence`, if anything. */
  evidence?: Evidence;
}

/** This checkout, and the one that `--beside` names. */
export function buildsOf({ beside }: BenchmarkOptions, folder: string): Build[] {
  const build = (name: Build["name"], root: string): Build => ({
    name,
    root: resolve(root),
    data: join(folder, `data-${name}`),
  });
  return [build("this", join(import.meta.dirname, "../..")), ...(beside ? [build("beside", beside)] : [])];
}

export function variablesOf({ data }: Build): NodeJS.ProcessEnv {
  const unused = { LLM_BASE_URL: "http://127.0.0.1:1/v1", LLM_MODEL: "scripted", EMBEDDING_MODEL: "" };
  return { FIX_ME_SANDBOX: "bubblewrap", ...process.env, ...unused, FIX_ME_DATA: data };
}

export function journalIn(out: string): JournalEvent[] {
  const file = join(out, "journal.jsonl");
  return parseJournal(file, readFileSync(file, "utf8"));
}

const applying = (patch: Buffer): string => `base64 -d <<< ${patch.toString("base64")} | git apply --whitespace=nowarn`;

/** Runs `fix-me fix` with a scripted model that writes the commit's tests, and then its source and `extra`. */
export async function replay(
  build: Build,
  fix: RealFix,
  { out, extra, settings = {} }: { out: string; extra?: Buffer; settings?: object },
): Promise<Replayed> {
  const [title = ""] = fix.message.split("\n");
  const reproduction = { files: fix.testFiles, command: fix.command };
  const report = call("submit_report", { status: "reproduced", title, summary: fix.message, reproduction });
  const patches = extra ? [fix.source, extra] : [fix.source];
  // Both roles write the whole of a file that has its tests inside, and Fix-Me must take each one's part.
  const afresh = fix.inline ? [`git checkout HEAD -- ${fix.testFiles.map(shellWord).join(" ")}`] : [];
  const script = scripted({
    report: [bash(applying(fix.tests)), report],
    patch: [bash([...afresh, ...patches.map(applying)].join(" && ")), submitPatch(title)],
    challenge: [call("submit_challenge", { status: "clean", summary: "Nothing was tried." })],
  });
  const provider = await startProvider(script);

  mkdirSync(out, { recursive: true });
  const [issue, config] = [join(out, "issue.md"), join(out, "fix-me.yml")];
  writeFileSync(issue, `# ${fix.message}`);
  // The script has one patch to give, so a search would only repeat it.
  writeFileSync(config, stringify({ search: { method: "none" }, ...settings }));
  const args = ["fix", fix.dir, "--issue", issue, "--config", config, "--out", out, "--json"];
  const began = performance.now();
  const child = spawn(process.execPath, [join(build.root, "dist/app/main.js"), ...args], {
    cwd: out,
    env: { ...variablesOf(build), ...provider.env },
  });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const seconds = Math.round((performance.now() - began) / 100) / 10;
  await provider.close();
  writeFileSync(join(out, "progress.log"), stderr);
  if (!stdout.trim()) throw new Error(`The run on ${fix.repo} did not start: ${stderr.slice(-500)}`);
  const { outcome, evidence }: Replayed = JSON.parse(stdout);
  return { outcome, seconds, evidence };
}
