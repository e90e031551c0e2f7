import { randomUUID } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ExplainedError } from "../../core/errors.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import type { TestRun } from "../../core/test-run.js";
import { clip, textOf } from "../../core/text.js";
import type { Checkout } from "./checkout.js";
import { combine } from "./findings.js";
import { readReports } from "./reports.js";

const PROBES = fileURLToPath(new URL("../../../probes", import.meta.url));
const OUTPUT_LIMIT = 16_000;
/** TAP is read from the output, so far more is taken than is kept. */
const TAP_LIMIT = 8 * 2 ** 20;
const REPORTS_LIMIT = 256 * 2 ** 20;
const CHORE_SECONDS = 120;

/** Runs any shell command as it is written, and reads the results of every runner that it starts. */
export async function runTests(sandbox: Sandbox, command: string, timeoutSeconds: number): Promise<TestRun> {
  const folder = `${sandbox.tmp}/fix-me-${randomUUID()}`;
  await installProbes(sandbox, folder);
  const enter = ["source", `${folder}/enter.sh`, ...programsNamedByPath(command)].map(shellWord).join(" ");
  const { exitCode, output, ms } = await sandbox.run(`${enter}; ${command}`, {
    timeoutSeconds,
    outputLimit: TAP_LIMIT,
  });
  const left = await gather(sandbox, folder);
  const checkout: Checkout = {
    roots: [left.get("root")?.trimEnd() ?? sandbox.root, sandbox.root],
    aliases: [
      [folder, "$PROBES"],
      [sandbox.tmp, "$TMPDIR"],
      [sandbox.home, "~"],
    ],
    sources: left.get("sources")?.match(/(?<=^\.\/).+/gm) ?? [],
  };
  return {
    ...combine(readReports(left, output, checkout), checkout),
    exitCode,
    output: clip(output, OUTPUT_LIMIT),
    ms,
  };
}

/** As one script, since each call into a sandbox costs more than all these files do. */
async function installProbes(sandbox: Sandbox, folder: string): Promise<void> {
  const script = ["set -e", `cd ${shellWord(folder)}`];
  for (const name of (await readdir(PROBES, { recursive: true })).sort()) {
    if (name.startsWith("browser")) continue;
    const path = join(PROBES, name);
    if ((await stat(path)).isDirectory()) script.push(`mkdir ${shellWord(name)}`);
    else script.push(`printf %s ${shellWord(await readFile(path, "utf8"))} > ${shellWord(name)}`);
  }
  await sandbox.writeFile(`${folder}/install.sh`, Buffer.from([...script, "source prepare.sh"].join("\n")));
  await chore(sandbox, `bash ${shellWord(`${folder}/install.sh`)}`);
}

/** Such as `.venv/bin/python` and `./mvnw`, which a folder on PATH cannot stand in front of. */
function programsNamedByPath(command: string): string[] {
  return command.match(/(?<![^\s;&|(])([\w./-]*\/(node|python[\d.]*|pytest|go|cargo|mvnw?)|python3\.\d+)(?=\s)/g) ?? [];
}

/** What probes/gather.sh found, by name. */
async function gather(sandbox: Sandbox, folder: string): Promise<Map<string, string>> {
  const bundle = `${folder}/gathered`;
  await chore(sandbox, `bash ${shellWord(`${folder}/gather.sh`)} > ${shellWord(bundle)}`);
  const fields = textOf(await sandbox.readFile(bundle, REPORTS_LIMIT)).split("\0");
  await chore(sandbox, `rm -rf ${shellWord(folder)}`);
  const entries = new Map<string, string>();
  for (let index = 0; index + 1 < fields.length; index += 2) entries.set(fields[index] ?? "", fields[index + 1] ?? "");
  return entries;
}

async function chore(sandbox: Sandbox, command: string): Promise<void> {
  const { exitCode, output } = await sandbox.run(command, { timeoutSeconds: CHORE_SECONDS });
  if (exitCode !== 0) {
    throw new ExplainedError(
      "Test reports could not be kept in the sandbox. Check that the disk has room, and that the test command does not empty $TMPDIR.",
      { output },
    );
  }
}
