import type { Attempt } from "../../core/attempt.js";
import type { Config } from "../../core/config/schema.js";
import { describeLeftOut } from "../../core/left-out.js";
import { BODY_LIMIT, bullets, fitted, paragraphs } from "../../core/markdown/layout.js";
import { block, prose } from "../../core/markdown/safe.js";
import type { Measurements } from "../../core/measurements.js";
import type { PullRequestRequest } from "../../core/ports/forge.js";
import { standingChangeOf, type Verdict } from "../../core/verdict.js";
import { pathLinesFor } from "../../ecosystems/packages.js";
import type { FixState } from "../run/state.js";
import { attemptsTable } from "./attempts.js";
import { challengeLines, changesOfBehaviour } from "./challenge.js";
import { verdictLines } from "./check.js";
import { evidenceLines } from "./evidence.js";
import { headline } from "./headline.js";
import { holdNote, withoutBanner } from "./hold.js";
import { proof } from "./proof.js";
import { hasRegion, region, withRegions } from "./regions.js";
import { markOf } from "./reproduction-mark.js";
import { bugReport, describeChange, noteList } from "./sections.js";
import { filledIn } from "./template.js";
import { votesTable } from "./votes.js";

/** What stands under "The fix". */
export const SUMMARY_REGION = "summary";

export function summaryText(summary: string | null): string {
  return summary ? prose(summary, 5000) : "The fixer was stopped before it could describe its change.";
}

export function isDraft({ pull_request: { draft } }: Config, { result }: Verdict): boolean {
  return draft === "auto" ? result !== "fixed" : draft;
}

export function extrasOf({ pull_request: { labels, reviewers } }: Config): PullRequestRequest["extras"] {
  return { labels, reviewers: reviewers.map((login) => login.replace(/^@/, "")) };
}

function howToRun({ reproduction, suites }: Measurements, branch: string | null): string | undefined {
  const commands = [reproduction, ...suites].flatMap((each) => (each && "command" in each ? each.command : []));
  if (commands.length === 0) return undefined;
  const fetch = branch ? `git fetch origin ${branch} && git checkout FETCH_HEAD` : "git apply patch.diff";
  const lines = [fetch, ...pathLinesFor(commands), ...new Set(commands)];
  return paragraphs("To run it yourself:", block(lines.join("\n"), 4000, "sh"));
}

/** All that the body says of one tree, which a follow-up therefore rewrites. */
function measured(
  state: FixState,
  verdict: Verdict,
  branch: string | null,
): Record<"verdict" | "changes" | "proof" | "tree", string> {
  const { measurements, changes, tree } = verdict;
  return {
    verdict: paragraphs(
      verdictLines(verdict, state, { hearsCi: branch !== null && state.hearsCommands }),
      branch && holdNote(state),
    ),
    changes: bullets(changes.map(describeChange)),
    // Once people may have pushed, a change to a test is no longer known to be an agent's.
    proof: paragraphs(
      measurements && proof(measurements, state.base?.commit ?? "", { blame: state.pull === null }),
      evidenceLines(verdict.evidence),
      measurements && howToRun(measurements, branch),
    ),
    tree: `<sub>A model wrote the report and ${state.pull ? "Fix-Me's commits" : "the patch"}. Fix-Me took the measurements itself, in a clean copy of tree ${tree.slice(0, 7)}, which is the one offered here.</sub>`,
  };
}

/** `branch` is null when the patch is handed over as a file. */
export function renderPullRequest(
  state: FixState,
  { summary, verdict, votes, challenge }: Attempt,
  branch: string | null,
): string {
  const { issue, report } = state;
  const parts = measured(state, verdict, branch);
  const part = (name: keyof typeof parts): string => (branch ? region(name, parts[name]) : parts[name]);
  const template = branch && state.template;
  const level = template ? "###" : "##";
  const answers = {
    issue: issue.number === null ? "" : `Fixes #${issue.number}`,
    description: paragraphs(
      report && paragraphs(`${level} The bug`, bugReport(report)),
      `${level} The fix`,
      branch ? region(SUMMARY_REGION, summaryText(summary)) : summaryText(summary),
      part("changes"),
    ),
    proof: paragraphs(`${level} Proof`, part("proof"), challengeLines(challenge)),
  };
  const change = changesOfBehaviour(challenge, verdict.tree);
  const mark = branch && state.reproduction && markOf(state.reproduction);
  const opening = [answers.issue, part("verdict"), mark, change && branch ? region("behaviour", change) : change];
  const filled = template && paragraphs(filledIn(template, answers), TEMPLATE_NOTE);
  const fits = filled && paragraphs(...opening, filled, part("tree")).length <= BODY_LIMIT;
  return fitted(
    [...opening, fits ? filled : answers.description],
    [
      !fits && answers.proof,
      ...describeLeftOut(verdict.leftOut),
      votesTable(votes),
      attemptsTable(state.attempts),
      ...noteList(state.notes),
    ],
    [part("tree")],
  );
}

const TEMPLATE_NOTE =
  "<sub>Fix-Me ticks no box of the repository's template, and leaves for a person what it has not measured.</sub>";

/** A follow-up's notes, less those that the pull request was opened with. */
export function newNotes({ notes }: FixState, body: string): string[] {
  const lasting = withRegions(body, { proof: "" }).replaceAll("\r\n", "\n");
  return noteList(notes).filter((note) => !lasting.includes(note));
}

/** The body as people have left it, with a follow-up's measurements in place of the earlier ones. */
export function revisePullRequest(former: string, state: FixState, verdict: Verdict): string {
  const isMended = hasRegion(former, "behaviour") && !standingChangeOf(verdict);
  const body = withRegions(withoutBanner(former), isMended ? { behaviour: "" } : {});
  const parts = measured(state, verdict, state.branch);
  const changes = paragraphs("With the commits that have followed, this pull request changes:", parts.changes);
  const whole = withRegions(body, { ...parts, changes, proof: paragraphs(parts.proof, ...newNotes(state, body)) });
  if (whole.length <= BODY_LIMIT) return whole;
  const proof = "There is no room for the proof here. Fix-Me's check on the commit has it.";
  return withRegions(body, {
    verdict: paragraphs(headline(verdict, state), holdNote(state)),
    changes: "",
    proof,
    tree: "",
  });
}
