import { z } from "zod";
import type { ChallengeRound, ChallengeTrial } from "../../core/challenge.js";
import { ExplainedError } from "../../core/errors.js";
import { code } from "../../core/markdown/safe.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Report } from "../../core/report.js";
import { runBuild } from "../../judge/clean-room.js";
import { openPatched } from "../../judge/trees.js";
import type { Briefing } from "../briefing/briefing.js";
import { changeOf } from "../briefing/change.js";
import { claimSchema, takeClaim } from "../judging/claimed-test.js";
import type { Proposal, ReproductionRefusal } from "../judging/reproduce.js";
import type { JudgingContext, RunContext, Waiting } from "../loop/context.js";
import { converse, type Review } from "../loop/converse.js";
import { diffOf, prompt } from "../loop/prompts.js";
import { edit } from "../tools/edit.js";
import { Workspace } from "../tools/workspace.js";
import { comparingBash } from "./compare-tool.js";
import { type Challenged, tryChallenge } from "./trial.js";

const submission = z.object({
  status: z.enum(["clean", "found"]),
  summary: z.string(),
  reproduction: claimSchema.optional(),
});
type Submission = z.infer<typeof submission>;

const submit = { name: "submit_challenge", schema: submission };
const MOST_RETURNS = 2;
const RETRIES = 2;
const LONGEST_WAIT_MS = 60_000;

export interface ChallengeRequest extends Challenged {
  briefing: Briefing;
  report: Report;
}

/** The reporter's model gets a passing patch and tries to break it. Only what the judge then sees counts. */
export async function challengePatch(
  outer: RunContext,
  path: string,
  request: ChallengeRequest,
): Promise<ChallengeRound> {
  const context = { ...outer, waiting: briefly(outer.waiting) };
  const { config, journal } = context;
  const { briefing, report, reproduction, patch } = request;
  let unpatched: Promise<Sandbox> | undefined;
  const workspace = new Workspace(journal, () => openBuilt(context, patch));
  const bash = comparingBash(context.base, () => {
    unpatched ??= openPatched(context, reproduction.patch);
    return unpatched;
  });
  /** A confirmed finding is kept, whatever the model does afterwards. */
  let found: ChallengeRound | undefined;
  let lastTried: Proposal | undefined;
  let returns = 0;

  async function review(submitted: Submission, at: string): Promise<Review<ChallengeRound>> {
    const { status, summary, reproduction: claimed } = submitted;
    const done = (): Review<ChallengeRound> => ({ kind: "accepted", result: found ?? { kind: "clean", summary } });
    const returned = (section: string, variables = {}): Review<ChallengeRound> =>
      returns++ < MOST_RETURNS ? { kind: "returned", feedback: prompt("challenge", section, variables) } : done();
    if (status === "clean") return done();
    if (!claimed?.command.trim()) return returned("no-test");

    const { proposal, untaken } = await takeClaim(context, workspace, at, claimed);
    if ("reason" in proposal) return returned("refused", { ...proposal, untaken });
    if (proposal.patch === lastTried?.patch && proposal.command === lastTried.command) return done();
    lastTried = proposal;
    const trial: ChallengeTrial | ReproductionRefusal = await journal.step("challenge-trial", `${at}/trial`, () =>
      tryChallenge(context, request, proposal),
    );
    if ("reason" in trial) return returned("refused", { ...trial, untaken });
    if (trial.confirmed.length > 0) found = { kind: "found", summary, trial };
    return trial.unsound.length > 0 ? returned("unsound", trial) : done();
  }

  try {
    const ending = await converse(context, {
      path,
      role: { name: "challenge", tools: [bash, edit], submit, optional: true },
      settings: { ...config.agents.reporter, steps: config.challenge.steps },
      briefing: briefing.text,
      task: prompt("challenge", "task", {
        report,
        reproduction: { ...reproduction, diff: diffOf(reproduction.patch, 4000) },
        change: await changeOf(context, patch, reproduction, 12_000),
      }),
      images: briefing.images,
      workspace,
      review,
    });
    if (ending.kind === "accepted") return ending.result;
    if (found) return found;
    if (ending.kind === "capped") return { kind: "undone", reason: `${code(ending.cap.key)} left too little for it.` };
    if (ending.kind === "out-of-steps") return { kind: "undone", reason: `It reached ${code("challenge.steps")}.` };
    return { kind: "undone", reason: `The challenger was stopped: ${ending.reason}` };
  } finally {
    await workspace.close();
    await (await unpatched?.catch(() => undefined))?.close();
  }
}

/** The snapshot holds the base's build, which would hide the patch from whatever the model runs. */
async function openBuilt(context: JudgingContext, patch: string): Promise<Sandbox> {
  const sandbox = await openPatched(context, patch);
  try {
    await runBuild(sandbox, context.environment);
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

/** A patch is in hand, so a provider that is down for more than a moment costs the challenge and delays nothing. */
function briefly(waiting: Waiting | undefined): Waiting {
  return {
    retryMs: waiting?.retryMs ?? 0,
    async waitOut(outage, tries) {
      const givenUp = new ExplainedError(outage.message);
      if (!waiting || tries > RETRIES || (outage.retryAfterMs ?? 0) > LONGEST_WAIT_MS) throw givenUp;
      await waiting.waitOut(outage, tries).catch((error: unknown) => {
        throw error === outage ? givenUp : error;
      });
    },
  };
}
