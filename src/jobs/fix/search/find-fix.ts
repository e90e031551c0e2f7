import type { JudgingContext, ModelContext, RunContext } from "../../../agents/loop/context.js";
import { historyOf } from "../../../agents/roles/strategist.js";
import type { Attempt } from "../../../core/attempt.js";
import { spendOf } from "../../../core/ledger.js";
import { prose } from "../../../core/markdown/safe.js";
import type { Cap } from "../../../core/run.js";
import { scoreOf, sharesOf } from "../../../core/verdict.js";
import { patchKey } from "../../../judge/patch-key.js";
import { treeOf } from "../../../judge/trees.js";
import { searchIntentions } from "../../../search/intention.js";
import { seeded } from "../../../search/random.js";
import { resample } from "../../../search/resample.js";
import type { Objective } from "../../../search/trials.js";
import { Allowance, entriesOf } from "./allowance.js";
import { Choice, type Tried } from "./choice.js";
import { decoderFor } from "./decoders.js";
import { reasonToDoWithout } from "./doing-without.js";
import type { FixRequest } from "./request.js";

export interface FoundFix {
  best: Attempt;
  /** The limit that ended the search before it had run its course. */
  cap: Cap | null;
}

/** For an unguided attempt after the first, which at temperature 0 would only repeat it. */
const RESAMPLING_TEMPERATURE = 0.8;

/** Makes attempts until one passes or the search is over, and chooses among them. */
export async function findFix(context: RunContext, request: FixRequest): Promise<FoundFix> {
  const allowance = new Allowance(context);
  const choice = new Choice(context, { ...request, onAttempt: (attempt) => tellOf(context, request, attempt) });
  const tried = await search(context, request, allowance, choice).catch((error: unknown) => {
    if (!choice.challenges) throw error;
    const why = prose(reasonToDoWithout(context.signal, error), 600);
    request.onNote(`The search for a patch without the change of behaviour was cut short. ${why}`);
    return [];
  });
  const best = choice.challenges?.best ?? (await choice.among(tried));
  // A patch that passes needed nothing more, unless the cap cut its own attempt short.
  return { best, cap: best.verdict.result === "failed" ? allowance.cap : capOf(best) };
}

async function tellOf({ ledger }: ModelContext, { onAttempt }: FixRequest, attempt: Attempt): Promise<void> {
  const { entries } = await ledger.book.statement();
  onAttempt({ ...attempt, usd: spendOf(entriesOf(attempt, entries)).usd });
}

function search(context: RunContext, request: FixRequest, allowance: Allowance, choice: Choice): Promise<Tried[]> {
  const { config, base, issue } = context;
  const { dispute, aids, earlier, onNote } = request;
  const objective = objectiveOf(context, request, allowance, choice);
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

function objectiveOf(context: RunContext, request: FixRequest, allowance: Allowance, choice: Choice): Objective<Tried> {
  const { pipeline, dispute } = request;
  const { rootCause, summary, title } = dispute.assignment.report;
  return {
    affordable: (wanted, earlier) => allowance.affordable(wanted, earlier),
    confirm: (wave, earlier) => choice.confirm(wave, earlier),
    async attempt(place, intention, earlier) {
      const number = place + choice.reworks;
      const wanted = choice.challenges?.wanted;
      const guidance = {
        number,
        intention,
        history: intention ? historyOf(earlier) : "",
        dispute: wanted ? undefined : dispute.offerTo(number),
      };
      const attempt = await pipeline.attempt(
        { ...(number > 1 && !intention ? varied(context) : context), journal: context.journal.forAttempt(number) },
        wanted ?? dispute.assignment,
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

async function keyOf(context: JudgingContext, { number, verdict }: Attempt): Promise<string | null> {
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
