import { z } from "zod";
import type { Issue, LinkedIssue } from "../issue.js";
import type { ReviewThread } from "../ports/collaboration.js";
import type { PullRequest } from "../ports/forge.js";
import type { Image, ModelFailure, ModelReply } from "../ports/model.js";
import type { Report, Reproduction } from "../report.js";
import type { Cap } from "../run.js";
import type { Skill } from "../skill.js";
import type { Capped, Spend } from "../spend.js";

/**
 * Ties a schema to a type that is declared elsewhere. It compiles only while each accepts all that the other does. An
 * optional field may be left out of the schema: it is then kept, unchecked.
 */
export function shapeOf<Value>() {
  return <Schema extends z.ZodType<Value>>(
    schema: Schema & ([Value] extends [z.output<Schema>] ? unknown : "The type allows more than this schema does"),
  ): z.ZodType<Value> => schema;
}

export const text = z.string();
export const texts = z.array(text);
export const number = z.number();
export const flag = z.boolean();

/** One member of a union that is told apart by `kind`. */
export function variant<const Kind extends string, Fields extends z.ZodRawShape>(kind: Kind, fields: Fields) {
  return z.object({ kind: z.literal(kind), ...fields });
}

const issueComment = z.object({ author: text, body: text, trusted: flag, own: flag.optional() });

export const issue = shapeOf<Issue>()(
  z.object({
    number: number.nullable(),
    title: text,
    body: text,
    author: text.nullable(),
    comments: z.array(issueComment),
  }),
);

export const linkedIssue = shapeOf<LinkedIssue>()(
  z.object({
    number,
    kind: z.enum(["issue", "pull request"]),
    state: z.enum(["open", "closed", "merged"]),
    title: text,
    body: text,
    author: text.nullable(),
    trusted: flag,
    comments: z.array(issueComment),
    diff: text,
  }),
);

const reviewThread = shapeOf<ReviewThread>()(
  z.object({
    path: text,
    line: number.nullable(),
    diffHunk: text,
    resolved: flag,
    comments: z.array(issueComment.extend({ id: number, review: number.nullable(), own: flag })),
  }),
);

export const asks = z.object({
  instructions: texts,
  threads: z.array(reviewThread),
  failures: z.array(z.object({ name: text, log: text })),
});

export const pullRequest = shapeOf<PullRequest>()(z.object({ number, url: text }));

export const report = shapeOf<Report>()(
  z.object({ title: text, summary: text, rootCause: text.nullable(), locations: texts }),
);

export const reproduction = shapeOf<Reproduction>()(
  z.object({
    patch: text,
    files: texts,
    command: text,
    timeoutSeconds: number,
    byName: flag,
    failing: texts,
    unfinished: texts,
    others: texts,
    passing: texts,
    output: text,
    failedChecks: texts,
    leftovers: texts,
  }),
);

export const skill = shapeOf<Skill>()(
  z.object({ path: text, name: text, description: text, text, keywords: texts, paths: texts, review: flag }),
);

export const cap = shapeOf<Cap>()(z.object({ key: text, limit: number }));
export const capped = shapeOf<Capped>()(variant("capped", { cap }));

const tokens = { inputTokens: number, outputTokens: number, cachedTokens: number };

export const spend = shapeOf<Spend>()(z.object({ ...tokens, usd: number.nullable(), calls: number, ms: number }));

export const image = shapeOf<Image>()(z.object({ mediaType: text, base64: text }));

export const modelReply = shapeOf<ModelReply>()(
  variant("reply", {
    message: z.object({
      role: z.literal("assistant"),
      text,
      calls: z.array(z.object({ id: text, name: text, arguments: text })),
    }),
    usage: z.object({ ...tokens, cacheWriteTokens: number, reasoningTokens: number }).nullable(),
    cutOff: flag,
    warning: text.optional(),
  }),
);

export const modelFailure = shapeOf<ModelFailure>()(
  variant("failure", {
    cause: z.enum(["overflow", "transient", "blocked", "final"]),
    message: text,
    maybeBilled: flag,
  }),
);
