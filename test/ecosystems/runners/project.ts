import { fileURLToPath } from "node:url";
import type { SandboxKind } from "../../../src/core/ports/sandbox.js";
import { shellWord } from "../../../src/core/shell.js";
import type { TestRun } from "../../../src/core/test-run.js";
import { runTests } from "../../../src/ecosystems/runners/run-tests.js";
import { selectTests } from "../../../src/ecosystems/runners/select.js";
import { startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { sourcesOf } from "../../support/sources.js";

export const NODE_MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));

/** Where .ci/install/runners.sh puts other releases of the runners. */
export const RUNNERS = process.env.FIX_ME_TEST_RUNNERS ?? "/opt/fix-me-runners";

/** A tiny project in a real sandbox, which can use this package's Jest, Mocha, Vitest and TypeScript. */
export async function project(
  files: Record<string, string>,
  { kind = "none" as SandboxKind, modules = NODE_MODULES } = {},
) {
  const sandbox = await startSandbox(testSandboxes(kind));
  const write = (path: string, text: string) => sandbox.writeFile(path, Buffer.from(text));
  for (const [path, text] of Object.entries(files)) await write(path, text);
  if ("package.json" in files) {
    const link = `mkdir node_modules && ln -s ${shellWord(modules)}/{.bin,vitest} node_modules/`;
    await sandbox.run(link, { timeoutSeconds: 100 });
  }
  return {
    sandbox,
    write,
    paths: Object.keys(files),
    narrowed: async (suite: { command: string; runners: string[] }, chosen: string[]) =>
      (await selectTests(suite, chosen, sourcesOf(files)))?.command ?? "",
    run: (command: string, seconds = 110) => runTests(sandbox, command, seconds),
  };
}

export function statuses(run: TestRun) {
  return Object.fromEntries(run.cases.map(({ id, status }) => [id, status]));
}

export function failureOf(run: TestRun, name: string) {
  const { message = "", file = null } = run.cases.find(({ id }) => id.endsWith(name)) ?? {};
  if (!message) throw new Error(`No failure called ${name} in:\n${run.output}`);
  return { message, file, atLoad: false };
}

export function loadFailureOf(run: TestRun, file: string) {
  const error = run.loadErrors.find((found) => found.file === file);
  if (!error) throw new Error(`No load error of ${file} in ${JSON.stringify(run.loadErrors)}:\n${run.output}`);
  return { ...error, atLoad: true };
}
