import type { Triaged, TriageList } from "../../core/journal/issue-shapes.js";
import { bullets, fitted, paragraphs } from "../../core/markdown/layout.js";
import { code, prose } from "../../core/markdown/safe.js";
import { count, oneLine, some } from "../../core/text.js";
import { describeAlreadyFixed } from "../publish/already-fixed.js";
import { howToRetry, offer, whyStopped } from "../publish/comment.js";
import { noteList } from "../publish/sections.js";
import { TO_STOP } from "../publish/status.js";
import type { RunState, Stopped } from "../run/state.js";

export interface TriageState extends RunState {
  label: string | null;
  /** Null until the issues have been listed. */
  list: TriageList | null;
  /** By the issue's number. */
  found: Map<number, Triaged>;
}

type Row = TriageList["issues"][number] & Triaged;

const HEADINGS = {
  reproduced: "Reproduced",
  "already-fixed": "Already fixed",
  "needs-info": "Needs information",
  "not-reproduced": "Not reproduced",
  failed: "Could not be tried",
};
/** Past this many characters under one heading, issues are given by number alone. */
const SECTION_ROOM = 8000;
/** Leaves room for the bill. */
const TESTS_ROOM = 12_000;
const CAPS_OF_ONE_RUN = ["budget.usd_per_issue", "budget.tokens", "budget.minutes"];

/** A triage's one comment, while it works and when it has ended. */
export function renderSummary(state: TriageState, stage: "working" | "done" | Stopped): string {
  const { list, found, label } = state;
  const issues = list?.issues ?? [];
  const rows = issues.flatMap((issue) => {
    const result = found.get(issue.number);
    return result ? { ...issue, ...result } : [];
  });
  const scope = `${count(issues.length, "open issue")}${label === null ? "" : ` labelled ${code(label)}`}`;
  if (stage === "done" && issues.length === 0)
    return `**Fix-Me found nothing to triage:** ${label === null ? "no other issue is open" : `no open issue has the label ${code(label)}`}.`;

  const left = issues.filter(({ number }) => !found.has(number)).map(({ number }) => `#${number}`);
  const carried = rows.filter(({ earlier }) => earlier).length;
  return fitted(
    [
      ...opening(state, stage, `${rows.length} of ${scope}`, scope),
      ...Object.entries(HEADINGS).map(([kind, heading]) =>
        section(
          heading,
          rows.filter(({ finding }) => finding.kind === kind),
        ),
      ),
      left.length > 0 && `**Not tried yet:** ${some(left, 20)}.`,
      list?.hasMore && "Only the oldest issues are listed. Choose among the rest with `--label NAME`.",
      carried > 0 &&
        `An earlier triage tried ${carried} of these, unchanged since, so they cost nothing now. \`/fix-me reproduce\` on an issue tries it again.`,
    ],
    [...noteList(state.notes), ...tests(rows)],
    [stage === "working" && TO_STOP],
  );
}

function opening(
  state: TriageState,
  stage: "working" | "done" | Stopped,
  tried: string,
  scope: string,
): (string | false | undefined)[] {
  if (stage === "working") return [`**Fix-Me is triaging,** oldest first, and has tried ${tried}.`];
  if (stage === "done") {
    const hasTest = [...state.found.values()].some(({ finding }) => finding.kind === "reproduced");
    const advice = hasTest ? " A fix for a reproduced issue reuses its test." : "";
    return [`**Fix-Me triaged ${scope}.** It closed nothing, and wrote on no other issue.${advice}`];
  }
  if (stage.outcome === "over_budget" && CAPS_OF_ONE_RUN.includes(stage.cap.key)) {
    return [
      `**Fix-Me's triage reached its budget,** ${code(stage.cap.key)}, after ${tried}.`,
      `**Next:** to go on from here with a new budget, ${howToRetry(state)}.`,
    ];
  }
  return [...whyStopped(state, stage), state.list !== null && `It tried ${tried}.`];
}

function section(heading: string, rows: Row[]): string | false {
  const lines = within(SECTION_ROOM, rows.map(lineOf));
  const rest = rows.slice(lines.length).map(({ number }) => `#${number}`);
  const items = rest.length > 0 ? [...lines, `Also ${rest.join(", ")}`] : lines;
  return rows.length > 0 && paragraphs(`### ${heading} (${rows.length})`, bullets(items, items.length));
}

function lineOf({ number, title, commit, finding }: Row): string {
  // With no code fence left in it, the text cannot reach beyond its line.
  const said = (text: string): string => prose(oneLine(text.replace(/[`~]{3,}/g, " "), 300), 400);
  const name = `#${number} ${code(title)}:`;
  switch (finding.kind) {
    case "reproduced":
      return `${name} a test fails on ${commit.slice(0, 7)}.`;
    case "already-fixed":
      return `${name} ${describeAlreadyFixed(finding, commit)}`;
    case "needs-info":
      return `${name} ${said(finding.question)}`;
    case "not-reproduced":
      return `${name} ${said(finding.why)}`;
    case "failed":
      return `${name} ${said(finding.message)}`;
    case "closed":
      return name;
  }
}

function tests(rows: Row[]): string[] {
  const offers = rows.flatMap(({ number, finding }) => {
    const test = finding.kind === "reproduced" ? finding.test : null;
    return (test && offer(`The test for issue ${number}`, test.patch, `Run it with ${code(test.command, 500)}.`)) ?? [];
  });
  const shown = within(TESTS_ROOM, offers);
  const advice = "There is no room for more tests here. `/fix-me reproduce` on an issue gives its test at no cost.";
  return shown.length < offers.length ? [...shown, advice] : shown;
}

/** As many of the first texts as fit. */
function within(room: number, texts: string[]): string[] {
  let used = 0;
  return texts.filter((text) => {
    used += text.length;
    return used <= room;
  });
}
