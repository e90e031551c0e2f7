import type { Rival, RivalTrial } from "../../core/journal/issue-shapes.js";
import { paragraphs, table } from "../../core/markdown/layout.js";
import { code, codeList } from "../../core/markdown/safe.js";
import { count, some } from "../../core/text.js";
import { hasPassed } from "./ranking.js";

type Judged = Extract<RivalTrial, { kind: "judged" }>;

const MOST_ROWS = 25;

const UNTESTED: Record<Exclude<RivalTrial, Judged>["why"], string> = {
  "other-base": "is for another branch",
  gone: "has been pushed to since",
  conflicts: "conflicts with the base",
  "cannot-run": "could not be set up",
  "no-time": "did not fit in the time",
};

/** The pull requests that pass, each with a mention of its author: `#4 by @ann and #5 by @bob`. */
export function credit(rivals: Rival[]): string {
  const names = rivals.filter(hasPassed).map(({ number, author, own }) => {
    const isPerson = author !== null && /^[\w-]+$/.test(author);
    return `#${number}${own ? " by Fix-Me" : isPerson ? ` by @${author}` : ""}`;
  });
  return some(names, 5);
}

/** One row for each, in the order given. `base` is the commit that they were merged into. */
export function rivalsTable(rivals: Rival[], base: string): string {
  const hasEvidence = rivals.some(({ trial }) => trial.kind === "judged" && trial.evidence);
  const headings = ["Pull request", "Reproduction", "Breaks", ">Size", ...(hasEvidence ? ["Evidence"] : [])];
  const rows = rivals.slice(0, MOST_ROWS).map((rival) => {
    const { number, author, head, draft, trial } = rival;
    const name = `#${number}${draft ? " (draft)" : ""} at ${head.slice(0, 7)}, by ${code(author ?? "ghost")}`;
    const cells =
      trial.kind === "untested"
        ? [`not run: it ${UNTESTED[trial.why]}`, "", "", ""]
        : [reproductionOf(trial), breaksOf(trial), sizeOf(rival, trial, rivals), evidenceOf(trial)];
    return [name, ...cells].slice(0, headings.length);
  });
  const left = rivals.length - rows.length;
  return paragraphs(
    table(headings, rows),
    `${left > 0 ? `${left} more ranked lower. ` : ""}Each was merged into ${base.slice(0, 7)} and run with the test below. Sizes leave out tests. A pass is no review, and one test can miss part of an issue.`,
  );
}

/** For a fix that went on because none of them passed. */
export function describeFailedRivals(rivals: Rival[]): string {
  const each = rivals.map(({ number, trial }) => `#${number} ${shortfallOf(trial)}`);
  return `Fix-Me first tried the open pull requests that claim this issue: ${some(each, 8)}.`;
}

function shortfallOf(trial: RivalTrial): string {
  if (trial.kind === "untested") return UNTESTED[trial.why];
  const { passed, total } = trial.reproduction;
  if (passed < total) return "does not pass the reproduction";
  const faults = faultsOf(trial);
  return `passes the reproduction, but ${faults.length > 0 ? `breaks ${faults.join(" and ")}` : "lacks part of its proof"}`;
}

function reproductionOf({ reproduction: { passed, total } }: Judged): string {
  if (passed === 0) return "❌ fails";
  return passed === total ? "✅ passes" : `❌ passes ${passed} of ${total}`;
}

function faultsOf({ broken, failedChecks, weakensTests }: Judged): string[] {
  const names = broken.names.length > 0 ? ` (${codeList(broken.names, 2)})` : "";
  return [
    broken.count > 0 && `${count(broken.count, "test")}${names}`,
    failedChecks.length > 0 && codeList(failedChecks, 2),
    weakensTests && "old tests, which it changes or removes",
  ].filter((fault) => fault !== false);
}

function breaksOf(trial: Judged): string {
  const { passes, reproduction, testFiles } = trial;
  const faults = faultsOf(trial);
  if (faults.length > 0) return `❌ ${faults.join("; ")}`;
  if (!testFiles) return "⚠️ no existing test was seen by name";
  const extent = testFiles.ran < testFiles.total ? `${testFiles.ran} of ` : "";
  const nothing = `nothing in ${extent}${count(testFiles.total, "test file")}`;
  if (passes) return `✅ ${nothing}`;
  return reproduction.passed < reproduction.total ? nothing : `⚠️ ${nothing}, but it lacks part of its proof`;
}

function sizeOf({ number }: Rival, { size, key }: Judged, rivals: Rival[]): string {
  const twin = rivals.find(({ trial }) => trial.kind === "judged" && key !== null && trial.key === key);
  return `+${size.added} −${size.removed}${twin && twin.number !== number ? `, same change as #${twin.number}` : ""}`;
}

function evidenceOf({ evidence }: Judged): string {
  if (!evidence) return "";
  const { uncovered, unneeded, survivors } = evidence;
  const found = [
    uncovered && `${count(uncovered, "line")} that no test runs`,
    unneeded && `${count(unneeded, "hunk")} that no test needs`,
    survivors && `${count(survivors, "planted fault")} that no test notices`,
  ].filter(Boolean);
  if (found.length > 0) return found.join("; ");
  const unknown = Object.values(evidence).filter((amount) => amount === null).length;
  return unknown === 0 ? "no gap found" : unknown === 3 ? "not measured" : "no gap found, but measured only in part";
}
