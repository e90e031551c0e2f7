import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { extname } from "node:path";
import { createPatch } from "diff";
import type { Sandbox } from "../../src/core/ports/sandbox.js";
import { runTests } from "../../src/ecosystems/runners/run-tests.js";
import { isTestFile } from "../../src/ecosystems/test-files.js";
import { seeded } from "../../src/search/random.js";
import { inFixedSandbox } from "./fixed-sandbox.js";
import { git, type RealFix } from "./real-fix.js";
import type { Build } from "./replay.js";

/** A one-line change that the project's whole suite catches, and the fix's own tests do not. */
export interface Fault {
  /** `path:line`, and what was changed there. */
  name: string;
  diff: string;
}

interface Mutant extends Fault {
  path: string;
  before: string;
  after: string;
}

const SWAPS = [
  [" === ", " !== "],
  [" !== ", " === "],
  [" == ", " != "],
  [" != ", " == "],
  [" && ", " || "],
  [" || ", " && "],
  [" and ", " or "],
  [" is not ", " is "],
  ["if not ", "if "],
  ["if (!", "if ("],
  ["if !", "if "],
] as const;
const ASIDE = /(^|\/)(_?examples?|docs?|scripts|bench\w*|\.\w+)\//;

/** The first `wanted` faults in a seeded order. They are kept beside the clone, since each costs a run of the suite. */
export async function faultsOf(build: Build, fix: RealFix, wanted: number): Promise<Fault[]> {
  const file = `${fix.dir}.faults.json`;
  if (!existsSync(file)) {
    const found = await inFixedSandbox(build, fix, (sandbox, command) => search(sandbox, command, fix, wanted));
    writeFileSync(file, JSON.stringify(found));
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

async function search(sandbox: Sandbox, command: string, fix: RealFix, wanted: number): Promise<Fault[]> {
  const failingIn = async (seconds: number): Promise<{ ids: string[]; exitCode: number | null; ms: number }> => {
    const { cases, exitCode, ms } = await runTests(sandbox, command, seconds);
    return { ids: cases.flatMap(({ id, status }) => (status === "failed" ? id : [])), exitCode, ms };
  };
  const sound = await failingIn(600);
  const seconds = (3 * sound.ms) / 1000 + 10;
  const faults: Fault[] = [];
  for (const { name, diff, path, before, after } of mutantsOf(fix)) {
    if (faults.length === wanted) break;
    await sandbox.writeFile(path, Buffer.from(after));
    if ((await sandbox.run(fix.command, { timeoutSeconds: seconds })).exitCode === 0) {
      const { exitCode, ids } = await failingIn(seconds);
      // The exit status alone says so, unless the suite is red already.
      const isCaught = sound.exitCode === 0 ? exitCode !== 0 : ids.some((id) => !sound.ids.includes(id));
      if (exitCode !== null && isCaught) faults.push({ name, diff });
    }
    await sandbox.writeFile(path, Buffer.from(before));
  }
  return faults;
}

/** A swapped operator in each condition of the source files that the fix leaves alone, shuffled. */
function mutantsOf(fix: RealFix): Mutant[] {
  const endings = fix.testFiles.map((path) => extname(path));
  const paths = git(fix.dir, "ls-files", "-z").toString().split("\0");
  const sources = paths.filter(
    (path) =>
      endings.includes(extname(path)) && !isTestFile(path) && !ASIDE.test(path) && !fix.sourceFiles.includes(path),
  );
  const random = seeded(fix.commit);
  return sources
    .flatMap((path) => mutantsIn(path, readFileSync(`${fix.dir}/${path}`, "utf8")))
    .map((mutant) => ({ mutant, place: random.uniform() }))
    .sort((a, b) => a.place - b.place)
    .map(({ mutant }) => mutant);
}

function mutantsIn(path: string, before: string): Mutant[] {
  const lines = before.split("\n");
  return lines.flatMap((line, index) => {
    const swap = /^\s*(\} else |el)?if\b/.test(line) && SWAPS.find(([from]) => line.includes(from));
    if (!swap) return [];
    const after = lines.with(index, line.replace(swap[0], swap[1])).join("\n");
    const hunks = createPatch(path, before, after).replace(/^[\s\S]*?(?=^@@)/m, "");
    const name = `${path}:${index + 1} "${swap[0].trim()}" to "${swap[1].trim()}"`;
    return { name, path, before, after, diff: `--- a/${path}\n+++ b/${path}\n${hunks}` };
  });
}
