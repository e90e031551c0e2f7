import { z } from "zod";

// What the pages read of a journal's events. An event that fits none of these is shown as its JSON.

export const startShape = z.object({
  base: z.object({ branch: z.string(), commit: z.string() }),
  issue: z.object({ title: z.string(), body: z.string() }).optional(),
});

export const endShape = z.object({
  report: z.string(),
  cost: z.string(),
  patch: z.string().nullable(),
  pullRequest: z.object({ number: z.number(), url: z.string() }).nullable(),
});

export const promptShape = z.object({ system: z.string(), task: z.string() });

export const replyShape = z.object({
  agent: z.string(),
  model: z.string(),
  usd: z.number().nullable(),
  usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }).nullable(),
  message: z.object({ text: z.string(), calls: z.array(z.object({ name: z.string(), arguments: z.string() })) }),
});

export const textShape = z.object({
  text: z.string(),
  images: z.array(z.object({ mediaType: z.string(), base64: z.string() })).default([]),
});

export const patchShape = z.object({ patch: z.string() });

export const roundShape = z.object({ first: z.number(), intentions: z.array(z.string()) });

const cases = z.array(z.looseObject({ id: z.string(), before: z.string(), after: z.string() }));

export const verdictShape = z.object({
  result: z.enum(["fixed", "unverified", "failed"]),
  findings: z.array(z.object({ text: z.string(), output: z.string().optional() })),
  patch: z.string(),
  measurements: z
    .object({
      reproduction: z.object({ cases }).nullable(),
      suites: z.array(
        z.union([
          z.object({
            kind: z.literal("named"),
            counts: z.object({ passed: z.number() }),
            scope: z.looseObject({}),
            regressions: cases,
            vanished: cases,
          }),
          z.object({ kind: z.enum(["exit-status", "missing"]) }),
        ]),
      ),
    })
    .nullable(),
});
