import type { RunContext } from "../../../agents/loop/context.js";
import type { Pipeline } from "../../../agents/pipeline.js";
import { historyOf } from "../../../agents/roles/strategist.js";
import type { Attempt } from "../../../core/attempt.js";
import { spendOf } from "../../../core/ledger.js";
import { prose } from "../../../core/markdown/safe.js";
import type { Embedder } from "../../../core/ports/embedder.js";
import type { SoftTokens } from "../../../core/ports/soft-tokens.js";
import type { Cap } from "../../../core/run.js";
import { scoreOf, sharesOf } from "../../../core/verdict.js";
import { patchKey } from "../../../judge/patch-key.js";
import { treeOf } from "../../../judge/trees.js";
import { searchIntentions } from "../../../search/intention.js";
import { seeded } from "../../../search/random.js";
import { resample } from "../../../search/resample.js";
import { select } from "../../../search/select.js";
import type { Objective, Trial } from "../../../search/trials.js";
import { Allowance, entriesOf } from "./allowance.js";
import { decoderFor } from "./decoders.js";
import type { Dispute } from "./dispute.js";
import { review } from "./review.js";

/** What a search needs beyond the model. Each is loaded on first use. */
export interface SearchAids {
  embedder: Embedder;
  /** Null when the operator has set none up. */
  softTokens: SoftTokens | null;
}

export interface CostedAttempt extends Attempt {
  /** Null when the price is unknown. */
  usd: number | null;
}

export interface FixRequest {
  pipeline: Pipeline;
  /** Holds the assignment, which a dispute may change. */
  dispute: Dispute;
  aids: SearchAids;
  /** Intentions that earlier runs on this issue tried in vain. */
  earlier: string[];
  /** Told at once, so that a run which is cut short can still say what it tried; and again if it is judged again. */
  onAttempt(attempt: CostedAttempt): void;
  /** Something that the maintainer should know, as Markdown. */
  onNote(note: string): void;
}

export interface FoundFix {
  best: Attempt;
  /** The limit that ended the search before it had run its course. */
  cap: Cap | null;
}

type Tried = Attempt & Trial;

/** For an unguided attempt after the first, which at temperature 0 would only repeat it. */
const RESAMPLING_TEMPERATURE = 0.8;

/** Makes attempts until one passes or the search is over, and chooses among them. */
export async function findFix(context: RunContext, request: FixRequest): Promise<FoundFix> {
  const allowance = new Allowance(context);
  const onAttempt = (attempt: Attempt): Promise<void> => tellOf(context, request, attempt);
  const tried: Tried[] = [];
  for (const trial of await search(context, request, allowance)) {
    const attempt = await request.dispute.upToDate(trial);
    if (attempt !== trial) await onAttempt(attempt);
    tried.push({ ...trial, ...attempt });
  }

  const tied = select(tried);
  if (tied[0].verdict.result === "failed") return { best: tied[0], cap: allowance.cap };
  const { pipeline, dispute, onNote } = request;
  const next = Math.max(...tried.map(({ number }) => number)) + 1;
  const best = await review(context, { pipeline, assignment: dispute.assignment, next, onAttempt, onNote }, tied);
  // A patch that passes needed nothing more, unless the cap cut its own attempt short.
  return { best, cap: capOf(best) };
}

async function tellOf({ ledger }: RunContext, { onAttempt }: FixRequest, attempt: Attempt): Promise<void> {
  const { entries } = await ledger.book.statement();
  onAttempt({ ...attempt, usd: spendOf(entriesOf(attempt, entries)).usd });
}

function search(context: RunContext, request: FixRequest, allowance: Allowance): Promise<Tried[]> {
  const { config, base, issue } = context;
  const { dispute, aids, earlier, onNote } = request;
  const objective = objectiveOf(context, request, allowance);
  // With no reproduction there is nothing to climb.
  if (config.search.method === "none" || !dispute.assignment.reproduction)
    return resample(objective, { ...config.search, bootstrap: 1, rounds: 0 });
  if (config.search.method === "resample") return resample(objective, config.search);

  if (config.search.decoder === "soft-token" && !aids.softTokens)
    onNote("`search.decoder` is `soft-token`, but the operator has set none up, so a search uses the pool.");
  return searchIntentions<Tried>(objective, config.search, {
    decoder: decoderFor(context, request, allowance),
    random: seeded(`${base}\n${issue.title}\n${issue.body}`),
    earlier,
    onRound: (round) => context.journal.step("round", `search/${round.first}/round`, async () => round),
    onLost(reason) {
      if (!allowance.cap) onNote(`The search went on by resampling, with no intentions. ${prose(reason, 1000)}`);
    },
  });
}

function objectiveOf(context: RunContext, request: FixRequest, allowance: Allowance): Objective<Tried> {
  const { pipeline, dispute } = request;
  const { rootCause, summary, title } = dispute.assignment.report;
  return {
    affordable: (wanted, earlier) => allowance.affordable(wanted, earlier),
    async attempt(number, intention, earlier) {
      const guidance = {
        number,
        intention,
        history: intention ? historyOf(earlier) : "",
        dispute: dispute.offerTo(number),
      };
      const attempt = await pipeline.attempt(
        { ...(number > 1 && !intention ? varied(context) : context), journal: context.journal.forAttempt(number) },
        dispute.assignment,
        guidance,
      );
      await tellOf(context, request, attempt);
      allowance.cap ??= capOf(attempt);
      // A model that cannot get through its first attempt, nor leave a patch, is not worth paying for a search.
      const isHopeless = number === 1 && attempt.stopped?.kind === "stuck" && !attempt.verdict.measurements;
      const final = attempt.verdict.result !== "failed" || isHopeless;
      return {
        ...attempt,
        // An unguided attempt that gave no account of itself will have followed the report.
        approach: intention ?? (attempt.summary?.trim() || rootCause || `${title}\n${summary}`),
        score: scoreOf(attempt.verdict),
        progress: sharesOf(attempt.verdict).f2p > 0,
        patchKey: final && number === 1 ? null : await keyOf(context, attempt),
        final,
      };
    },
  };
}

function capOf({ stopped }: Attempt): Cap | null {
  return stopped?.kind === "capped" ? stopped.cap : null;
}

async function keyOf(context: RunContext, { number, verdict }: Attempt): Promise<string | null> {
  if (!verdict.measurements) return null;
  const { journal, repository, base, syntax } = context;
  // The tree is made again, since the judge may have written it on another machine.
  return journal.step("patch-key", `search/${number}/key`, async () =>
    patchKey(repository, base, await treeOf(context, verdict.patch), syntax),
  );
}

function varied(context: RunContext): RunContext {
  const { config } = context;
  if (config.agents.fixer.temperature !== 0) return context;
  const fixer = { ...config.agents.fixer, temperature: RESAMPLING_TEMPERATURE };
  return { ...context, config: { ...config, agents: { ...config.agents, fixer } } };
}
