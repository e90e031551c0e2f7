import { z } from "zod";

const triedCase = z.object({
  id: z.string(),
  file: z.string().nullable(),
  /** What it does on the base. */
  before: z.enum(["passed", "failed", "could not run"]),
});
export type TriedCase = z.infer<typeof triedCase>;

/** A case that fails with the patch, twice, and does the same on the base both times. */
const confirmedCase = triedCase.extend({ message: z.string() });
export type ConfirmedCase = z.infer<typeof confirmedCase>;

/** What the judge saw of a challenge's tests. */
export const challengeTrialSchema = z.object({
  /** The challenged patch with the tests in it, against the base. */
  patch: z.string(),
  files: z.array(z.string()),
  command: z.string(),
  confirmed: z.array(confirmedCase),
  /** New cases that pass with the patch. */
  guards: z.array(triedCase),
  /** New cases that fail with the patch and show nothing. */
  unsound: z.array(z.object({ id: z.string(), file: z.string().nullable(), reason: z.string() })),
  /** The ids of all else that the command runs. */
  others: z.array(z.string()),
});
export type ChallengeTrial = z.infer<typeof challengeTrialSchema>;

/** How one try at breaking a patch ended. `undone`: it failed, or there was no money or time for it. */
export const challengeRoundSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("clean"), summary: z.string() }),
  z.object({ kind: z.literal("found"), summary: z.string(), trial: challengeTrialSchema }),
  z.object({ kind: z.literal("undone"), reason: z.string() }),
]);
export type ChallengeRound = z.infer<typeof challengeRoundSchema>;

const challengeFinding = z.object({
  /** The model's words. */
  summary: z.string(),
  command: z.string(),
  /** The tests that hold the input, as a diff. */
  test: z.string(),
  /** `joined`: mended, and in the patch. `mended`: it passes, but its file could not be taken. */
  cases: z.array(confirmedCase.extend({ state: z.enum(["standing", "mended", "joined"]) })),
  /** What the fixer said of the cases that stand. */
  answer: z.string().nullable(),
});
export type ChallengeFinding = z.infer<typeof challengeFinding>;

/** All that came of challenging a run's patch. */
export const challengeSchema = z.object({
  /** How many rounds came to an end. */
  rounds: z.number(),
  findings: z.array(challengeFinding),
  /** Why a round, or the mending of a finding, was done without. */
  undone: z.string().nullable(),
});
export type Challenge = z.infer<typeof challengeSchema>;

/** A change of behaviour that was not mended, with all that it takes to run its test on a later tree. */
export const standingChangeSchema = z.object({
  cases: z.array(z.string()),
  command: z.string(),
  /** The files that hold the test, in base64: before the challenge added it, and after. */
  files: z.array(z.object({ path: z.string(), from: z.string(), to: z.string() })),
  /** What the challenge added to them, as a diff. */
  test: z.string(),
});
export type StandingChange = z.infer<typeof standingChangeSchema>;

/** Whether the patch broke the case. Any other confirmed case is a part of the issue left open. */
export function isChange({ before }: Pick<TriedCase, "before">): boolean {
  return before === "passed";
}

export function standingIn({ cases }: Pick<ChallengeFinding, "cases">): ChallengeFinding["cases"] {
  return cases.filter(({ state }) => state === "standing");
}
