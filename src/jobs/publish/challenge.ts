import { type Challenge, type ChallengeFinding, isChange, standingIn } from "../../core/challenge.js";
import { bullets, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { block, code, prose } from "../../core/markdown/safe.js";
import { oneLine } from "../../core/text.js";
import { codeList } from "./sections.js";

const MOST_CASES = 6;
const ON_BASE = { passed: "✅ passes", failed: "❌ fails", "could not run": "❌ cannot run" };

/** The input and both results of each change of behaviour that stands. It goes at the top, unfolded. */
export function changesOfBehaviour(challenge: Challenge | undefined, tree: string | undefined): string {
  const changed = challenge?.findings.filter((finding) => standingIn(finding).some(isChange)) ?? [];
  return paragraphs(
    ...changed.map((finding) =>
      paragraphs(
        `**A change of behaviour${tree ? `, seen in tree ${tree.slice(0, 7)}` : ""}.** If it is intended, the patch may be right. Otherwise do not merge it.`,
        details(finding),
      ),
    ),
  );
}

/** What else came of the challenge, for the proof. */
export function challengeLines(challenge: Challenge | undefined): string {
  if (!challenge) return "";
  const { rounds, findings, undone } = challenge;
  const named = (state: ChallengeFinding["cases"][number]["state"]): string => {
    const cases = findings.flatMap((finding) => finding.cases).filter((each) => each.state === state);
    return cases.length > 0 ? namesOf(cases) : "";
  };
  const [joined, mended] = [named("joined"), named("mended")];
  const open = findings.filter((finding) => standingIn(finding).length > 0 && !standingIn(finding).some(isChange));
  const lines = [
    rounds > 0 && findings.length === 0 && "A challenge tried to break the patch, and found no test that does.",
    joined && `A challenge broke an earlier version of the patch with ${joined}. Mended, and now among the tests.`,
    mended &&
      `A challenge broke an earlier version of the patch with ${mended}. Mended, but its test file could not be taken.`,
    ...open.map(
      (finding) =>
        `⚠️ Part of the issue may be left open. Still failing, as on the base: ${namesOf(standingIn(finding))}.`,
    ),
    undone && `${rounds === 0 ? "The patch was not challenged." : "The challenge was cut short."} ${reasonOf(undone)}`,
  ].filter((line) => typeof line === "string" && line !== "");
  return paragraphs(
    bullets(lines.map(String)),
    ...open.map((finding) => folded("What is left open", details(finding))),
  );
}

function namesOf(cases: { id: string }[]): string {
  return codeList(
    cases.map(({ id }) => id),
    MOST_CASES,
  );
}

function reasonOf(undone: string): string {
  return prose(oneLine(undone, 300).replace(/\w$/, "$&."), 1000);
}

function details(finding: ChallengeFinding): string {
  const { summary, test, command, answer } = finding;
  const cases = standingIn(finding)
    .toSorted((a, b) => Number(isChange(b)) - Number(isChange(a)))
    .slice(0, MOST_CASES);
  return paragraphs(
    table(
      ["Case", "On the base", "With the patch"],
      cases.map(({ id, before }) => [code(id), ON_BASE[before], "❌ fails"]),
    ),
    `The test, which is not in this patch, runs with ${code(command)}:`,
    block(test, 4000, "diff"),
    "With the patch:",
    block(cases.map(({ message }) => message.trim()).join("\n\n"), 2000),
    `**The challenger:** ${prose(oneLine(summary, 600), 1500)}`,
    answer && `**The fixer:** ${prose(oneLine(answer, 600), 1500)}`,
  );
}
