import type { Filter, Votes } from "../../core/attempt.js";
import { paragraphs, table } from "../../core/markdown/layout.js";
import { count } from "../../core/text.js";

const DROPPED: [Filter, string][] = [
  ["edits", "Dropped: no usable edit"],
  ["syntax", "Dropped: did not parse, or changed no code"],
  ["regression", "Dropped: broke other tests or checks"],
  ["reproduction", "Dropped: did not pass the reproduction"],
];

/** What became of each sample, when the patch was chosen among several. */
export function votesTable(votes: Votes | undefined): string | undefined {
  if (!votes) return undefined;
  const { samples, dropped, agreed } = votes;
  const outvoted = DROPPED.reduce((left, [filter]) => left - dropped[filter], samples - agreed);
  return paragraphs(
    "## Votes",
    `This patch has ${count(agreed, "vote")} of ${count(samples, "sample")}. Samples that differ only in comments or layout vote together.`,
    table(
      ["Samples", ">Count"],
      [
        ...DROPPED.map(([filter, label]) => [label, String(dropped[filter])]),
        ["Outvoted (testing stops once the winner is certain)", String(outvoted)],
        ["**Agreed with this patch**", `**${agreed}**`],
      ],
    ),
  );
}
