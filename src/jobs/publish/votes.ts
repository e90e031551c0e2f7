import type { Filter, Votes } from "../../core/attempt.js";
import { paragraphs, table } from "../../core/markdown/layout.js";
import { count } from "../../core/text.js";

const DROPPED: [Filter, string][] = [
  ["edits", "Dropped: no usable edit"],
  ["syntax", "Passed over: did not parse, or changed no code"],
  ["regression", "Dropped: broke other tests or checks"],
  ["reproduction", "Dropped: did not pass the reproduction"],
];

/** What became of each sample, when the patch was chosen among several. */
export function votesTable(votes: Votes | undefined): string | undefined {
  if (!votes) return undefined;
  const { samples, dropped, agreed } = votes;
  const outvoted = DROPPED.reduce((left, [filter]) => left - dropped[filter], samples - agreed);
  const others: [string, number][] = [
    ...DROPPED.map(([filter, label]): [string, number] => [label, dropped[filter]]),
    ["Outvoted (testing stops once the winner is certain)", outvoted],
  ];
  const rows = others.filter(([, number]) => number > 0).map(([label, number]) => [label, String(number)]);
  return paragraphs(
    "## Votes",
    `This patch has ${count(agreed, "vote")} of ${count(samples, "sample")}. Samples that differ only in comments or layout vote together.`,
    rows.length > 0 && table(["Samples", ">Count"], [...rows, ["**Agreed with this patch**", `**${agreed}**`]]),
  );
}
