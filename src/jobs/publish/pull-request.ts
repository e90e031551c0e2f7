import type { Attempt } from "../../core/attempt.js";
import { bullets, fitted, paragraphs } from "../../core/markdown/layout.js";
import { block, prose } from "../../core/markdown/safe.js";
import { count } from "../../core/text.js";
import type { Evidence, Verdict } from "../../core/verdict.js";
import type { Story } from "../story.js";
import { attemptsTable } from "./attempts.js";
import { proof } from "./proof.js";
import { bugReport, codeList, describeChange, findingList, noteList } from "./sections.js";
import { votesTable } from "./votes.js";

/** One line on what was proved. */
export function headline({ result, evidence }: Verdict): string {
  if (result !== "fixed" || evidence?.suite.kind !== "named")
    return "⚠️ **Not verified.** The patch lacks part of its proof.";
  const mended = evidence.reproduction?.cases.filter(({ before }) => before !== "passed").length ?? 0;
  const { counts, scope, retired } = evidence.suite;
  const tests = count(counts.passed, `${scope ? "related " : ""}test`);
  const existing =
    counts.passed === 0 ? "No other test passed steadily before" : `No regression in the ${tests} that passed before`;
  const switchedOff = retired.length > 0 ? ` ⚠️ The patch removes or skips ${retired.length} of them.` : "";
  return `✅ **Verified.** ${count(mended, "test")} went from failing to passing. ${existing}.${switchedOff}`;
}

function howToRun({ reproduction, suite }: Evidence, branch: string | null): string | undefined {
  const commands = [reproduction?.command, suite.kind === "missing" ? undefined : suite.command].filter(
    (command) => command !== undefined,
  );
  if (commands.length === 0) return undefined;
  const fetch = branch ? `git fetch origin ${branch} && git checkout FETCH_HEAD` : "git apply patch.diff";
  return paragraphs("To run it yourself:", block([fetch, ...new Set(commands)].join("\n"), 4000, "sh"));
}

/** `branch` is null when the patch is handed over as a file. */
export function renderPullRequest(story: Story, { summary, verdict, votes }: Attempt, branch: string | null): string {
  const { issue, report, base } = story;
  const { evidence, leftOut } = verdict;
  return fitted(
    [
      issue.number !== null && `Fixes #${issue.number}`,
      headline(verdict),
      verdict.findings.length > 0 && findingList(verdict.findings),
      report && paragraphs("## The bug", bugReport(report)),
      "## The fix",
      summary === null ? "The fixer was stopped before it could describe its change." : prose(summary, 5000),
      bullets(verdict.changes.map(describeChange)),
    ],
    [
      evidence && paragraphs("## Proof", proof(evidence, base?.commit ?? "")),
      evidence && howToRun(evidence, branch),
      leftOut.length > 0 && `Left out as scratch or build output: ${codeList(leftOut, 6)}.`,
      votesTable(votes),
      attemptsTable(story.attempts),
      ...noteList(story.notes),
    ],
    [
      `<sub>A model wrote the report and the patch. Fix-Me took the measurements itself, in a clean copy of tree ${verdict.tree.slice(0, 7)}, which is the one offered here.</sub>`,
    ],
  );
}
