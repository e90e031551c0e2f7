import { type Challenge, isChange, standingIn } from "../../core/challenge.js";
import { type Evidence, type EvidenceName, evidenceOf } from "../../core/evidence.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { type Measurements, namedSuites, ranInPart } from "../../core/measurements.js";
import { count } from "../../core/text.js";
import { challengeLines, changesOfBehaviour } from "../../jobs/publish/challenge.js";
import { stretchesOf } from "../../jobs/publish/evidence.js";
import { fileId } from "./diff.js";
import { type Badge, capitalised, figure } from "./figures.js";
import { extentOf } from "./judging.js";
import type { GitHubLinks } from "./links.js";
import { ownMarkdown } from "./markdown.js";
import type { RunOutline } from "./outline.js";

const MOST_PLACES = 5;

/** One thing that was measured about the patch. `text` is Markdown. */
interface Measure {
  name: string;
  tone: Badge["tone"];
  text: string;
  links?: { text: string; href?: string }[];
}

/** What stands beside the verdict on the patch that the page shows. Empty when no patch was tested. */
export function evidenceView({ end, verdict }: RunOutline, links: GitHubLinks): object[] {
  const measurements = verdict?.measurements;
  const evidence = end?.evidence ?? (measurements && evidenceOf(measurements, verdict.evidence));
  if (!evidence) return [];
  const measures = [
    tests(evidence),
    suite(evidence, measurements),
    ...challenged(end?.challenge, verdict?.tree),
    ...gathered(evidence, links),
  ];
  return measures.map((measure) => ({ ...measure, text: ownMarkdown(measure.text) }));
}

function tests({ now_passing, broken }: Evidence): Measure {
  const mended = now_passing.length > 0 ? count(now_passing.length, "test") : "No test";
  return {
    name: "Tests",
    tone: broken.length > 0 ? "bad" : now_passing.length > 0 ? "good" : "warn",
    text: `${mended} went from failing to passing.${broken.length > 0 ? ` ${count(broken.length, "test")} broke.` : ""}`,
  };
}

/** A journal that was swept has only the counts. */
function suite({ test_files: files }: Evidence, measurements: Measurements | null | undefined): Measure {
  if (!measurements) {
    const text = files
      ? `${figure(files.ran)} of ${count(files.total, "test file")} ran.`
      : "No existing test was seen passing by name.";
    return { name: "Suite", tone: "quiet", text };
  }
  const suites = namedSuites(measurements);
  const isEnough =
    files && suites.length === measurements.suites.length && !suites.some(({ scope }) => ranInPart(scope));
  return { name: "Suite", tone: isEnough ? "good" : "warn", text: `${capitalised(extentOf(measurements))}.` };
}

function challenged(challenge: Challenge | undefined, tree: string | undefined): Measure[] {
  const text = paragraphs(changesOfBehaviour(challenge, tree), challengeLines(challenge));
  if (!challenge || !text) return [];
  const standing = challenge.findings.flatMap(standingIn);
  const tone = standing.some(isChange) ? "bad" : standing.length > 0 ? "warn" : challenge.undone ? "quiet" : "good";
  return [{ name: "Challenge", tone, text }];
}

function gathered(evidence: Evidence, { commit }: GitHubLinks): Measure[] {
  const { uncovered, unneeded, survivors, introduced_by: origin, gaps } = evidence;
  const place = (path: string, lines: string | number) => ({ text: `${path}:${lines}`, href: `#${fileId(path)}` });
  const gapIn = (wanted: EvidenceName): string | undefined => gaps.find(({ kind }) => kind === wanted)?.why;

  function measure(
    kind: EvidenceName,
    name: string,
    words: Record<"none" | "some", string>,
    links?: Measure["links"],
  ): Measure[] {
    const why = gapIn(kind);
    if (!links) return why ? [{ name, tone: "quiet", text: `Not measured, as ${why}.` }] : [];
    const partly = why ? ` Measured in part, as ${why}.` : "";
    if (links.length === 0) return [{ name, tone: why ? "quiet" : "good", text: words.none + partly }];
    const more = links.length > MOST_PLACES ? [{ text: `and ${figure(links.length - MOST_PLACES)} more` }] : [];
    const tone = kind === "introduced_by" ? "quiet" : "warn";
    return [{ name, tone, text: words.some + partly, links: [...links.slice(0, MOST_PLACES), ...more] }];
  }

  const unrun = count(uncovered?.flatMap(({ lines }) => lines).length ?? 0, "changed line");
  return [
    ...measure(
      "uncovered",
      "Coverage",
      { none: "No changed line was found that the tests miss.", some: `No test runs ${unrun}.` },
      uncovered?.flatMap(({ path, lines }) =>
        stretchesOf(lines).map(([first, last]) => place(path, last > first ? `${first}-${last}` : first)),
      ),
    ),
    ...measure(
      "unneeded",
      "Reverts",
      {
        none: "No hunk was found that the tests can do without.",
        some: `The tests pass without ${count(unneeded?.length ?? 0, "hunk")}.`,
      },
      unneeded?.map(({ path, line }) => place(path, line)),
    ),
    ...measure(
      "survivors",
      "Mutants",
      {
        none: "No planted fault got past the tests.",
        some: `${count(survivors?.length ?? 0, "planted fault")} got past the tests.`,
      },
      survivors?.map(({ path, line }) => place(path, line)),
    ),
    ...measure(
      "introduced_by",
      "Origin",
      { none: "", some: "The reproduction fails on this commit, and passes on its parent." },
      origin ? [{ text: origin.slice(0, 7), href: commit(origin) }] : undefined,
    ),
  ];
}
