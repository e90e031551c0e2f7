import type { EvidenceName, GatheredEvidence } from "../../core/evidence.js";
import { bullets, paragraphs } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { CheckRequest } from "../../core/ports/collaboration.js";
import { some } from "../../core/text.js";

const MOST_PLACES = 5;
const MOST_ANNOTATIONS = 50;
const NAMES: Record<EvidenceName, string> = {
  uncovered: "coverage",
  unneeded: "reverts",
  survivors: "mutants",
  introduced_by: "bisecting",
};

/** A few lines that say where to look. Empty when all was measured and nothing was found. */
export function evidenceLines(evidence: GatheredEvidence | undefined): string {
  if (!evidence) return "";
  const { introduced_by: commit } = evidence;
  const listed = (opening: string, places: string[] = []): string[] =>
    places.length > 0 ? [`${opening} ${some(places, MOST_PLACES)}.`] : [];
  const lines = [
    ...listed(
      "No test runs",
      evidence.uncovered?.flatMap(({ path, lines }) =>
        stretchesOf(lines).map(([first, last]) => code(`${path}:${first}${last > first ? `-${last}` : ""}`)),
      ),
    ),
    ...listed(
      "No test needs the change at",
      evidence.unneeded?.map(({ path, line }) => code(`${path}:${line}`)),
    ),
    ...listed(
      "No test notices a change of",
      evidence.survivors?.map(({ path, line, change }) => `${code(change)} at ${code(`${path}:${line}`)}`),
    ),
    ...(commit ? [`The bug came with ${commit}: the reproduction fails there, and passes on its parent.`] : []),
  ];
  return paragraphs(lines.length > 0 && paragraphs("**Where to look**", bullets(lines)), gapLine(evidence));
}

function gapLine(evidence: GatheredEvidence): string {
  const sentences = evidence.gaps.map(({ kind, why }) => ({
    name: NAMES[kind],
    ending: `${evidence[kind] === null ? "not measured" : "measured in part"}, as ${why}.`,
  }));
  const joined = [...new Set(sentences.map(({ ending }) => ending))].map((ending) => {
    const names = new Intl.ListFormat("en-GB").format(
      sentences.flatMap((each) => (each.ending === ending ? each.name : [])),
    );
    return `${names.replace(/^./, (letter) => letter.toUpperCase())}: ${ending}`;
  });
  return joined.length > 0 ? `<sub>${joined.join(" ")}</sub>` : "";
}

/** The same places, for a check run to mark in the diff. */
export function evidenceAnnotations(evidence: GatheredEvidence | undefined): CheckRequest["annotations"] {
  const notes = [
    ...(evidence?.uncovered ?? []).flatMap(({ path, lines }) =>
      stretchesOf(lines).map(([line, last]) => ({
        path,
        line,
        message: last > line ? `No test runs lines ${line} to ${last}.` : "No test runs this line.",
      })),
    ),
    ...(evidence?.unneeded ?? []).map((place) => ({ ...place, message: "The tests pass without this change." })),
    ...(evidence?.survivors ?? []).map(({ change, ...place }) => ({
      ...place,
      message: `The tests still pass after changing ${change} here.`,
    })),
  ];
  return notes.slice(0, MOST_ANNOTATIONS).map((note) => ({ ...note, isNotice: true }));
}

/** The first and last of each run of consecutive lines. */
export function stretchesOf(lines: number[]): [first: number, last: number][] {
  const lasts = lines.filter((line, index) => lines[index + 1] !== line + 1);
  return lines
    .filter((line, index) => lines[index - 1] !== line - 1)
    .map((first, index) => [first, lasts[index] ?? first]);
}
