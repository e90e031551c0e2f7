import { z } from "zod";
import { leftOutAs } from "../left-out.js";
import { type EventKind, JOURNAL_VERSION, type StoredEvent } from "./events.js";
import { number, text, texts } from "./shapes.js";

/** Format 1 had a few broad kinds, and only an event's path said what it held. The first row that fits decides. */
const KINDS: [old: string, path: RegExp, kind: EventKind][] = [
  ["prompt", /\/remarks$/, "remarks"],
  ["choice", /^skills$/, "skills"],
  ["choice", /^asks$/, "asks"],
  ["choice", /^push\//, "push"],
  ["choice", /^report\/earlier$/, "earlier-report"],
  ["choice", /^report\//, "report"],
  ["choice", /^dispute\/claim$/, "dispute"],
  ["choice", /\/suspects$/, "suspects"],
  ["choice", /\/location-sets$/, "location-sets"],
  ["choice", /\/lost$/, "lost-role"],
  ["choice", /\/condensed\/\d+$/, "condensed"],
  ["choice", /\/round$/, "round"],
  ["choice", /\/budget$/, "outlook"],
  ["choice", /\/key$/, "patch-key"],
  ["choice", /\/embeddings$/, "embeddings"],
  ["choice", /\/pool$/, "intentions"],
  ["choice", /\/sentence$/, "sentence"],
  ["measure", /^locate$/, "locate"],
  ["measure", /^browser$/, "browser"],
  ["measure", /^baseline\//, "unread"],
  ["measure", /\/page$/, "web-page"],
  ["measure", /\/unchanged$/, "unchanged-test"],
  ["measure", /^(reporter|report|dispute)\/.*\/reproduce$/, "reproduction"],
  ["measure", /\/reproduce$/, "revised-test"],
  ["patch", /./, "capture"],
];

const sampledTest = z.object({ kind: z.enum(["ran", "unusable"]) });
const claimedTest = z.object({ untaken: texts });

function kindOf({ kind, path, data }: StoredEvent): string {
  if (kind === "measure" && sampledTest.safeParse(data).success) return "sampled-test";
  if (kind === "patch" && claimedTest.safeParse(data).success) return "claimed-test";
  return KINDS.find(([old, pattern]) => old === kind && pattern.test(path))?.[2] ?? kind;
}

const cases = z.array(z.looseObject({}).transform((result) => ({ ...result, file: null })));

const namedSuite = z
  .looseObject({
    kind: z.literal("named"),
    command: text,
    scope: z.object({ ran: number, total: number }).nullable(),
    regressions: cases,
    badExit: text.nullable(),
  })
  .transform(({ scope, badExit, ...rest }) => {
    const { ran, total } = scope ?? { ran: 0, total: 0 };
    const before = { exitCode: 0, finished: true, failures: 0, output: "" };
    return {
      ...rest,
      runs:
        badExit === null ? [] : [{ command: rest.command, before, after: { ...before, exitCode: 1, output: badExit } }],
      scope: { whole: scope === null, ran, affected: total, total },
      vanished: [],
      renamed: [],
      unsettled: [],
      baseRanWhole: scope === null,
      failedBuild: null,
    };
  });

const measurements = z
  .looseObject({
    reproduction: z.looseObject({ cases }).nullable(),
    suite: z.union([namedSuite, z.looseObject({})]),
  })
  .transform(({ suite, ...rest }) => ({ ...rest, suites: [{ ...suite, project: "." }] }));

const reproduced = z
  .looseObject({ kind: text })
  .transform((result) => (result.kind === "reproduced" ? { doubt: null, ...result } : result));

/** How the data of each kind that has changed is brought up to date. A verdict's result stays as it was. */
const UPGRADES = new Map<string, z.ZodType>([
  [
    "verdict",
    z
      .looseObject({ leftOut: texts, evidence: measurements.nullable() })
      .transform(({ evidence, leftOut, ...rest }) => ({
        ...rest,
        leftOut: leftOutAs("scratch", leftOut),
        measurements: evidence,
      })),
  ],
  [
    "capture",
    z.looseObject({
      keep: texts.default([]),
      leftOut: texts.transform((paths) => leftOutAs("too-large", paths)).optional(),
    }),
  ],
  ["reproduction", reproduced],
  ["sampled-test", z.looseObject({ result: reproduced.optional() })],
  ["unread", z.unknown().transform((stored) => ({ why: "An earlier Fix-Me measured this on the base.", stored }))],
]);

/** An event that version 0.1 wrote, in today's format. Data that cannot be upgraded is left for the check to refuse. */
export function fromFormat1(event: StoredEvent): StoredEvent {
  const kind = kindOf(event);
  const upgrade =
    kind === "prompt"
      ? z.looseObject({ conversation: text.default(event.path.replace(/\/prompt$/, "")) })
      : UPGRADES.get(kind);
  const attempt = Number(/^attempt\/(\d+)\//.exec(event.path)?.[1]);
  const data = upgrade?.safeParse(event.data).data ?? event.data;
  return { ...event, version: JOURNAL_VERSION, kind, ...(attempt > 0 && { attempt }), data };
}
