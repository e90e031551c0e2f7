import { z } from "zod";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { isDropping } from "../../ecosystems/leftovers.js";
import { hasTestName, isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import type { Baselines } from "../../judge/baseline.js";
import { mayHoldInlineTests, overlayTests } from "../../judge/inline-tests/overlay.js";
import { testFilesAmong } from "../../judge/test-files.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import type { JudgingContext } from "../loop/context.js";
import { capture, fromRoot } from "../prepare/capture.js";
import type { Workspace } from "../tools/workspace.js";
import { type Proposal, type Reproduced, type ReproductionRefusal, reproduce } from "./reproduce.js";

/** The test that a model says it has written. */
export const claimSchema = z.object({ files: z.array(z.string()), command: z.string() });
type Claim = z.infer<typeof claimSchema>;

/**
 * Takes a claimed test from the workspace and runs it on a clean base. `untaken` are named files that are no tests.
 * `earlier` was seen failing already, and is not run again if it is claimed again unchanged.
 */
export async function checkClaim(
  context: JudgingContext,
  baselines: Baselines,
  { workspace, path, claimed, earlier }: { workspace: Workspace; path: string; claimed: Claim; earlier?: Reproduced },
): Promise<{ result: Reproduced; untaken: string[] }> {
  const { proposal, untaken } = await takeClaim(context, workspace, path, claimed);
  if ("reason" in proposal) return { result: { kind: "refused", ...proposal }, untaken };
  const seen = earlier?.kind === "reproduced" ? earlier.reproduction : null;
  if (earlier && seen?.patch === proposal.patch && seen.command === proposal.command)
    return { result: earlier, untaken };
  const result = await context.journal.step("reproduction", `${path}/reproduce`, () =>
    reproduce(context, baselines, proposal),
  );
  return { result, untaken };
}

/** Takes the test files that the claim names, the tests inside the sources that it names, and nothing else. */
export function takeClaim(
  context: JudgingContext,
  workspace: Workspace,
  path: string,
  claimed: Claim,
): ReturnType<typeof takeTests> {
  return workspace.step("claimed-test", `${path}/patch`, (sandbox) => takeTests(context, sandbox, claimed));
}

async function takeTests(
  context: JudgingContext,
  sandbox: Sandbox,
  claimed: Claim,
): Promise<{ proposal: Proposal | ReproductionRefusal; untaken: string[] }> {
  const named = claimed.files.map((path) => fromRoot(sandbox, path));
  const isUnder = (path: string, name: string): boolean => path === name || path.startsWith(`${name}/`);
  const isNamed = (path: string): boolean => named.some((name) => isUnder(path, name)) && !isDropping(path);
  const isTaken = (path: string): boolean => isNamed(path) && isTestFile(path) && !isRunnerSettings(path);
  const captured = await capture(context, sandbox, {
    take: ({ path, isNew }) => isTaken(path) || (!isNew && isNamed(path) && mayHoldInlineTests(path)),
    evenIfIgnored: named,
  });
  if (captured.kind === "refused") return { proposal: { reason: captured.reason, output: "" }, untaken: [] };

  const { repository, base } = context;
  const whole = await treeOf(context, captured.patch);
  const changed = (await repository.changes(base, whole)).map(({ path }) => path);
  const offered = [...new Set([...changed, ...named].filter(isTaken))];
  // A source that only looks like a test must not be frozen, or the fixer could not mend it.
  const old = new Set((await repository.listFiles(base)).map(({ path }) => path));
  const unclear = offered.filter((path) => old.has(path) && !hasTestName(path));
  const tests = await testFilesAmong(context, whole, unclear, []);
  const sources = unclear.filter((path) => !tests.has(path));
  const wholeFiles = offered.filter((path) => !sources.includes(path));
  const wanted = [...wholeFiles, ...changed.filter(mayHoldInlineTests)];
  const tree = await overlayTests(context, base, { from: base, to: whole }, wanted);
  const taken = new Set([...wholeFiles, ...(await repository.changes(base, tree)).map(({ path }) => path)]);
  const files = (await repository.listFiles(tree)).map(({ path }) => path).filter((path) => taken.has(path));
  const untaken = named.filter((name) => !files.some((path) => isUnder(path, name)));
  if (files.length === 0) return { proposal: { reason: "It names no test file.", output: "" }, untaken };
  // The command must work in any copy of the repository, a maintainer's too.
  const command = claimed.command
    .trim()
    .replaceAll(sandbox.root, ".")
    .replace(/^cd \.\/? *&& */, "");
  return { proposal: { patch: await patchOf(context, tree), files, command }, untaken };
}
