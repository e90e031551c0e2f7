import { z } from "zod";
import { challengeSchema, standingChangeSchema } from "../challenge.js";
import { ENDINGS } from "../run.js";
import { alreadyFixed, rival } from "./issue-shapes.js";
import { evidence } from "./judge-shapes.js";
import { asks, cap, flag, issue, number, pullRequest, report, reproduction, spend, text, texts } from "./shapes.js";

const pullRequestHistory = z.object({
  /** As the maintainer who asked for the fix saw it. */
  issue,
  report: report.nullable(),
  frozen: z.object({ reproduction, base: text, revised: flag.optional() }).nullable(),
  verified: flag,
  change: standingChangeSchema.optional(),
  /** Its title and the summary of its change, as Fix-Me last wrote them. */
  wording: z.object({ title: text, summary: text }).optional(),
  /** Who asked for the work. */
  starter: text.optional(),
});

/** What a follow-up needs to know of a pull request. It is kept in `end` events, which outlive their journals. */
export type PullRequestHistory = z.infer<typeof pullRequestHistory>;

export const runResult = z.object({
  outcome: z.enum(ENDINGS),
  /** The limit that ended it. */
  cap: cap.nullable(),
  /** The message of the error that ended a fix. */
  cause: text.optional(),
  attempts: number,
  /** The number of the attempt that is, or would have been, published. */
  chosenAttempt: number.nullable(),
  /** For a later run on the issue not to repeat. */
  failedIntentions: texts,
  spend,
  /** All that the pull request or the comment says. */
  report: text,
  cost: text,
  /** A patch that passed the judge, also when it could not be delivered. For `reproduced`, the test. */
  patch: text.nullable(),
  /** Whether a test was seen failing because of the issue. */
  reproduced: flag.optional(),
  /** The commit that holds the patch, once it is pushed. */
  commit: text.optional(),
  /** Present when a patch was tested. */
  evidence: evidence.optional(),
  /** Present when the patch was challenged, or was meant to be. */
  challenge: challengeSchema.optional(),
  /** Present when the issue was not reproduced, and was seen at the version that it names. */
  alreadyFixed: alreadyFixed.optional(),
  /** Present when the run ended by ranking the issue's open pull requests. The best is first. */
  rivals: z.array(rival).optional(),
  pullRequest: pullRequest.nullable(),
  /** Present when the run opened or updated a pull request. */
  standing: pullRequestHistory.optional(),
  /** The cost comment on the pull request, if there is one, and the last word on the issue. */
  comments: z.array(z.object({ key: text, body: text, on: pullRequest.optional() })),
  /** Present for a verification: its check run, whose summary is the report. */
  check: z
    .object({
      conclusion: z.enum(["success", "neutral", "failure", "cancelled"]),
      title: text,
      annotations: z.array(z.object({ path: text, line: number, message: text, isNotice: z.literal(true).optional() })),
    })
    .optional(),
  /** Present when it asked something, and an answer is to be acted on. */
  question: z
    .object({
      starter: text,
      allowance: z.object({ usd: number, tokens: number, base: text.nullable(), authorMayResume: flag }).nullable(),
    })
    .optional(),
  /** Present for a follow-up. */
  followUp: z
    .object({
      /** The commit whose failing CI started it. */
      repaired: text.nullable(),
      /** The comments in review threads that it dealt with. */
      answered: z.array(number),
      /** What it was asked and did not get done, for a retry to take up. */
      unmet: asks.nullable(),
      /** The threads that it leaves nothing open in. */
      resolved: z.array(number).optional(),
      replies: z.array(z.object({ pull: number, thread: number, key: text, body: text })),
    })
    .optional(),
});

/** How a run of any kind ended: the data of its `end` event. */
export type RunResult = z.infer<typeof runResult>;
