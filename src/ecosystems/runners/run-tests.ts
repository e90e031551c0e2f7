import { randomUUID } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ExplainedError } from "../../core/errors.js";
import { offLoop } from "../../core/off-loop.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import type { TestRun } from "../../core/test-run.js";
import { clip, count } from "../../core/text.js";
import type { Checkout } from "./checkout.js";
import { MOST_CASES, type Results, readGathered } from "./gathered.js";

const PROBES = fileURLToPath(new URL("../../../probes", import.meta.url));
const OUTPUT_LIMIT = 16_000;
/** TAP is read from the output, so far more is taken than is kept. */
const TAP_LIMIT = 8 * 2 ** 20;
const REPORTS_MIB = 48;
const CHORE_SECONDS = 120;

const read = offLoop("ecosystems/runners/gathered.js", readGathered);

export const REPORTS_TOO_LARGE = `The test reports were too large to read: the limits are ${count(MOST_CASES, "case")} and ${REPORTS_MIB} MiB. Set \`environment.test\` to a part of the suite.`;
/** With no runner's results, a command counts by its exit status alone. */
const UNREAD: Results = {
  runners: [],
  cases: [],
  loadErrors: [{ file: null, message: REPORTS_TOO_LARGE }],
  finished: false,
};

/** Runs any shell command as it is written, and reads the results of every runner that it starts. */
export async function runTests(sandbox: Sandbox, command: string, timeoutSeconds: number): Promise<TestRun> {
  const folder = `${sandbox.tmp}/fix-me-${randomUUID()}`;
  const seal = await installProbes(sandbox, folder);
  const enter = ["source", `${folder}/enter.sh`, ...programsNamedByPath(command)].map(shellWord).join(" ");
  const { exitCode, output, ms } = await sandbox.run(`${enter}; ${command}`, {
    timeoutSeconds,
    outputLimit: TAP_LIMIT,
  });
  const bundle = await gather(sandbox, folder);
  const aliases: Checkout["aliases"] = [
    [folder, "$PROBES"],
    [sandbox.tmp, "$TMPDIR"],
    [sandbox.home, "~"],
  ];
  const results =
    bundle !== undefined &&
    (await read(
      { bundle, seal, root: sandbox.root, aliases, output, exitCode },
      (bundle?.length ?? 0) + output.length,
    ));
  return { ...(results || UNREAD), exitCode, output: clip(output, OUTPUT_LIMIT), ms };
}

/** As one script, since each call into a sandbox costs more than all these files do. Gives their seal. */
async function installProbes(sandbox: Sandbox, folder: string): Promise<string> {
  const script = ["set -e", `cd ${shellWord(folder)}`];
  for (const name of (await readdir(PROBES, { recursive: true })).sort()) {
    if (name.startsWith("browser") || name === "gather.sh") continue;
    const path = join(PROBES, name);
    if ((await stat(path)).isDirectory()) script.push(`mkdir ${shellWord(name)}`);
    else script.push(`printf %s ${shellWord(await readFile(path, "utf8"))} > ${shellWord(name)}`);
  }
  script.push("source prepare.sh", "source seal.sh", "seal");
  await sandbox.writeFile(`${folder}/install.sh`, Buffer.from(script.join("\n")));
  const printed = await chore(sandbox, `bash ${shellWord(`${folder}/install.sh`)}`);
  return printed.trim().split("\n").at(-1) ?? "";
}

/** Such as `.venv/bin/python` and `./mvnw`, which a folder on PATH cannot stand in front of. */
function programsNamedByPath(command: string): string[] {
  return command.match(/(?<![^\s;&|(])([\w./-]*\/(node|python[\d.]*|pytest|go|cargo|mvnw?)|python3\.\d+)(?=\s)/g) ?? [];
}

/**
 * What probes/gather.sh found; undefined when that is past the limit. The script comes from the host, since the tests
 * could have changed a copy.
 */
async function gather(sandbox: Sandbox, folder: string): Promise<Uint8Array | null | undefined> {
  const path = `${folder}/gathered`;
  const scripts = await Promise.all(["seal.sh", "gather.sh"].map((name) => readFile(join(PROBES, name), "utf8")));
  const gathering = `probes=${shellWord(folder)}\n{\n${scripts.join("\n")}\n} > ${shellWord(path)}`;
  const printed = await chore(sandbox, `${gathering} && wc -c < ${shellWord(path)}`);
  const bytes = Number(printed.trim().split("\n").at(-1));
  const bundle = bytes > REPORTS_MIB * 2 ** 20 ? undefined : await sandbox.readFile(path, REPORTS_MIB * 2 ** 20);
  await chore(sandbox, `rm -rf ${shellWord(folder)}`);
  return bundle;
}

async function chore(sandbox: Sandbox, command: string): Promise<string> {
  const { exitCode, output } = await sandbox.run(command, { timeoutSeconds: CHORE_SECONDS });
  if (exitCode !== 0) {
    throw new ExplainedError(
      "Test reports could not be kept in the sandbox. Check that the disk has room, and that the test command does not empty $TMPDIR.",
      { output },
    );
  }
  return output;
}
