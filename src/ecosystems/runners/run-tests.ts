import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ExplainedError } from "../../core/errors.js";
import { offLoop } from "../../core/off-loop.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import type { TestRun } from "../../core/test-run.js";
import { clip, count } from "../../core/text.js";
import type { WorkTreePaths } from "./checkout.js";
import { MOST_CASES, type Results, readGathered } from "./gathered.js";
import { RUNNERS } from "./runners.js";

/** The probes are not compiled, so the package ships them under src/, where they lie beside their readers. */
const SOURCES = fileURLToPath(new URL("../../../src/ecosystems/runners", import.meta.url));
/** The probes of these runtimes load through a variable, which the launcher puts back when a command has replaced it. */
const RUNTIMES = ["node", "python", "python3", "pytest", "py.test", "coverage", "mypy", "uv", "poetry", "pdm"];
const PROGRAMS = [...new Set([...RUNTIMES, ...RUNNERS.flatMap(({ programs = [] }) => programs)])];
const SOURCE_ENDINGS = [...new Set(RUNNERS.flatMap(({ sourceEndings = [] }) => sourceEndings))];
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
  // Node's own coverage counts every file but those under this name, and the probes would fail a project's threshold.
  const folder = `${sandbox.tmp}/fix-me-${randomUUID()}/node_modules`;
  const seal = await installProbes(sandbox, folder);
  const enter = ["source", `${folder}/probes/enter.sh`, ...programsNamedByPath(command)].map(shellWord).join(" ");
  const { exitCode, output, ms } = await sandbox.run(`${enter}; ${command}`, {
    timeoutSeconds,
    outputLimit: TAP_LIMIT,
  });
  const bundle = await gather(sandbox, folder);
  const aliases: WorkTreePaths["aliases"] = [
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

let probes: Promise<Map<string, string>> | undefined;

/** The text of every file here that is no TypeScript, by its path. */
export function probeFiles(): Promise<Map<string, string>> {
  probes ??= readdir(SOURCES, { recursive: true }).then(async (names) => {
    const scripts = names.filter((name) => !["", ".ts", ".pyc"].includes(extname(name))).sort();
    const texts = await Promise.all(scripts.map((name) => readFile(join(SOURCES, name), "utf8")));
    return new Map(scripts.map((name, at) => [name, texts[at] ?? ""]));
  });
  return probes;
}

/** As one script, since each call into a sandbox costs more than all these files do. Gives their seal. */
async function installProbes(sandbox: Sandbox, folder: string): Promise<string> {
  const script = ["set -e", `cd ${shellWord(folder)}`];
  const files = [...(await probeFiles())].filter(
    ([name]) => basename(name) !== "gather.sh" && !name.startsWith("coverage/"),
  );
  script.push(`mkdir -p ${[...new Set(files.map(([name]) => shellWord(dirname(name))))].join(" ")}`);
  for (const [name, text] of files) script.push(`printf %s ${shellWord(text)} > ${shellWord(name)}`);
  script.push(`source probes/prepare.sh ${PROGRAMS.join(" ")}`, "source probes/seal.sh", "seal");
  await sandbox.writeFile(`${folder}/install.sh`, Buffer.from(script.join("\n")));
  const printed = await chore(sandbox, `bash ${shellWord(`${folder}/install.sh`)}`);
  return printed.trim().split("\n").at(-1) ?? "";
}

/** Such as `.venv/bin/python` and `./mvnw`, which a folder on PATH cannot stand in front of. */
function programsNamedByPath(command: string): string[] {
  const words = command.match(/(?<![^\s;&|(])[\w./-]+(?=[\s;&|)]|$)/g) ?? [];
  return words.filter(
    (word) => /(^|\/)python[23]\.\d+$/.test(word) || (word.includes("/") && PROGRAMS.includes(basename(word))),
  );
}

/**
 * What probes/gather.sh found; undefined when that is past the limit. The script comes from the host, since the tests
 * could have changed a copy.
 */
async function gather(sandbox: Sandbox, folder: string): Promise<Uint8Array | null | undefined> {
  const path = `${folder}/gathered`;
  const files = await probeFiles();
  const own = [...files.keys()].filter((name) => basename(name) === "gather.sh" && dirname(name) !== "probes");
  const scripts = ["probes/seal.sh", "probes/gather.sh", ...own].map((name) => files.get(name));
  const given = `probes=${shellWord(`${folder}/probes`)} endings=(${SOURCE_ENDINGS.join(" ")})`;
  const gathering = `${given}\n{\n${scripts.join("\n")}\n} > ${shellWord(path)}`;
  const printed = await chore(sandbox, `${gathering} && wc -c < ${shellWord(path)}`);
  const bytes = Number(printed.trim().split("\n").at(-1));
  const bundle = bytes > REPORTS_MIB * 2 ** 20 ? undefined : await sandbox.readFile(path, REPORTS_MIB * 2 ** 20);
  await chore(sandbox, `rm -rf ${shellWord(dirname(folder))}`);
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
