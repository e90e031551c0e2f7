import { z } from "zod";
import { challengeRoundSchema, challengeTrialSchema } from "../challenge.js";
import type { Config } from "../config/schema.js";
import { gatheredEvidenceSchema } from "../evidence.js";
import { alreadyFixed, claimant, passingTest, rivalTrial, triaged, triageList } from "./issue-shapes.js";
import { attempt, commandRun, leftOut, testRun, verdict } from "./judge-shapes.js";
import { runResult } from "./result.js";
import {
  asks,
  capped,
  flag,
  image,
  issue,
  linkedIssue,
  modelFailure,
  modelReply,
  number,
  pullRequest,
  report,
  reproduction,
  skill,
  text,
  texts,
  variant,
} from "./shapes.js";

export const JOURNAL_VERSION = 2;

const refusal = z.object({ reason: text, output: text });
const reproduced = z.discriminatedUnion("kind", [
  variant("reproduced", { reproduction, doubt: refusal.nullable(), blemish: refusal.nullable() }),
  variant("refused", { ...refusal.shape, passingTest: passingTest.optional() }),
]);
/** `key` stands for all that the reporter was given, which includes the commit `base`. */
const keptReport = z.object({
  key: text,
  base: text.optional(),
  report,
  reproduction: reproduction.nullable(),
  disputed: text.optional(),
});
const captureOptions = { keep: texts, claim: z.object({ files: texts, command: text }).optional() };
const windows = z.array(z.object({ path: text, first: number, last: number }));
const failure = z.object({ failure: text });
/** Settings were checked when the run was admitted. A rule that has become stricter since must not lock its journal. */
const config = z.custom<Config>((value) => typeof value === "object" && value !== null);

/**
 * Each kind of event, with the schema of its data. A new kind is one entry here. The schemas only check: a reader gets
 * the data as it was stored, with any field that they do not name, so defaults and transforms have no effect.
 */
export const EVENTS = {
  // The run
  start: z.object({
    base: z.object({ branch: text, commit: text }),
    config,
    tuned: z.object({ version: number, values: z.record(text, z.union([text, number, z.null()])) }).optional(),
    issue: issue.optional(),
    branch: text.optional(),
    /** A follow-up's pull request, and its head when the run began. */
    pull: number.optional(),
    head: text.optional(),
  }),
  "in-hand": z.object({
    state: z.object({ report: report.nullable(), reproduction: reproduction.nullable() }),
    conclusion: z.object({
      outcome: z.enum(["fixed", "unverified"]),
      attempt,
      title: text,
      pullRequest: pullRequest.nullable(),
    }),
  }),
  end: runResult,

  // Conversations
  /** The conversation's other events lie under the path `conversation`. */
  prompt: z.object({ conversation: text, system: text, task: text }),
  remarks: z.object({ ids: z.array(number), text }),
  model: z.intersection(modelReply, z.object({ agent: text, model: text, usd: number.nullable() })),
  fault: modelFailure,
  tool: z.object({ text, images: z.array(image).optional(), timedOut: flag.optional(), failed: flag.optional() }),
  condensed: z.object({ likelyTokens: number }),
  "lost-role": variant("lost", { reason: text }),

  // What agents are given
  locate: z.array(z.object({ path: text, score: number })),
  linked: z.object({ issues: z.array(linkedIssue), excerpts: z.array(z.object({ place: text, text })) }),
  skills: z.object({ guidance: z.array(skill), roles: z.array(skill), notes: texts }),
  browser: z.union([variant("found", { program: text }), variant("lacking", refusal.shape)]),
  "web-page": z.union([variant("read", { url: text, text }), variant("unread", { reason: text })]),
  suspects: z.object({ files: texts, elements: windows }),
  "location-sets": z.array(windows),

  // Reproducing
  "claimed-test": z.object({
    proposal: z.union([z.object({ patch: text, files: texts, command: text }), refusal]),
    untaken: texts,
  }),
  reproduction: reproduced,
  "sampled-test": z.union([variant("ran", { key: text, result: reproduced }), variant("unusable", { reason: text })]),
  report: keptReport,
  "earlier-report": keptReport.nullable(),
  dispute: z.object({ path: text, evidence: text }),
  "already-fixed": alreadyFixed.nullable(),

  // Other people's pull requests, and triage
  claimants: z.array(claimant),
  rival: rivalTrial,
  "triage-list": triageList,
  issue: issue.nullable(),
  triaged,

  // Judging
  capture: z.discriminatedUnion("kind", [
    variant("captured", { patch: text, leftOut, ...captureOptions }),
    variant("refused", { reason: text, ...captureOptions }),
  ]),
  "base-tests": z.intersection(testRun, z.object({ command: text, builds: z.array(commandRun), leftovers: texts })),
  "base-check": commandRun,
  "base-builds": z.array(commandRun),
  verdict,
  /** The tests of a change that pass on the base without the rest of it. */
  "passing-tests": texts,
  evidence: gatheredEvidenceSchema,

  // Challenging
  challenge: challengeRoundSchema,
  "challenge-trial": z.union([challengeTrialSchema, refusal]),
  "joined-reproduction": reproduction,
  "standing-change": texts,

  // Searching
  round: z.object({ first: number, intentions: texts }),
  outlook: z.object({
    totals: z.object({ runUsd: number, runTokens: number, dayUsd: number, monthUsd: number }),
    usd: number.nullable(),
    tokens: number,
  }),
  "patch-key": text.nullable(),
  embeddings: z.union([
    variant("packed", { vectors: z.array(z.object({ scale: number, base64: text })) }),
    modelFailure,
    capped,
  ]),
  intentions: z.union([z.object({ answer: z.union([texts, capped]) }), failure]),
  sentence: z.union([z.object({ answer: z.union([z.object({ text }), capped]) }), failure]),

  // Following up
  asks,
  held: flag,
  "revised-test": z.union([reproduction, refusal]),
  "unchanged-test": flag,
  push: z.union([variant("pushed", { commit: text }), variant("moved", { head: text.nullable() })]),

  /** Kept only to be shown: a measurement of format 1 that is taken again, or a damaged event on a run's page. */
  unread: z.object({ why: text, stored: z.unknown() }),
};

export type EventKind = keyof typeof EVENTS;

type DataByKind = { [Kind in EventKind]: z.infer<(typeof EVENTS)[Kind]> };
export type EventData<Kind extends EventKind> = DataByKind[Kind];

export const envelope = z.object({
  version: z.int(),
  /** Unique in a run, and the same each time the run gets here: `attempt/2/fixer/7`. */
  path: text,
  /** When the work began, as an ISO date, and how long it took. */
  at: text,
  ms: number,
  /** The number of the attempt that it is part of, if any. */
  attempt: number.optional(),
});

/** An event whose data has not been checked yet. */
export const storedEvent = envelope.extend({ kind: text, data: z.unknown() });
export type StoredEvent = z.infer<typeof storedEvent>;

export type JournalEvent<Kinds extends EventKind = EventKind> = {
  [Kind in Kinds]: z.infer<typeof envelope> & { kind: Kind; data: EventData<Kind> };
}[Kinds];

export function isEventKind(name: string): name is EventKind {
  return Object.hasOwn(EVENTS, name);
}

export function isOfKind<Kind extends EventKind>(event: { kind: EventKind }, kind: Kind): event is JournalEvent<Kind> {
  return event.kind === kind;
}

export function fitsKind<Kind extends EventKind>(data: unknown, kind: Kind): data is EventData<Kind> {
  return EVENTS[kind].safeParse(data).success;
}

/** The data of each event of one kind, in order. */
export function dataOf<Kind extends EventKind>(events: JournalEvent[], kind: Kind): EventData<Kind>[] {
  return events.flatMap((event: { kind: EventKind }) => (isOfKind(event, kind) ? [event.data] : []));
}
