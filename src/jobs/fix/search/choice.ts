import type { RunContext } from "../../../agents/loop/context.js";
import type { Pipeline } from "../../../agents/pipeline.js";
import type { Attempt } from "../../../core/attempt.js";
import type { Reproduction } from "../../../core/report.js";
import { select } from "../../../search/select.js";
import type { Trial } from "../../../search/trials.js";
import { Challenges } from "../challenge/challenges.js";
import type { Dispute } from "./dispute.js";
import { review } from "./review.js";

export type Tried = Attempt & Trial;

export interface ChoiceRequest {
  pipeline: Pipeline;
  /** Holds the assignment, which a dispute may change. */
  dispute: Dispute;
  onAttempt(attempt: Attempt): Promise<void>;
  /** Told of each patch that would be delivered if the run ended now, with the reproduction that it holds. */
  onPassed(best: Attempt, reproduction: Reproduction | null): void;
  /** Something that the maintainer should know, as Markdown. */
  onNote(note: string): void;
}

/** From a search's attempts to the patch to deliver: selected, reviewed and challenged. */
export class Choice {
  /** Null until a patch has passed. */
  challenges: Challenges | null = null;
  /** Attempts that the review made, whose numbers the search must pass over. */
  reworks = 0;

  constructor(
    private readonly context: RunContext,
    private readonly request: ChoiceRequest,
  ) {}

  /** The best of all attempts. One that passes is reviewed and challenged first. */
  async among(trials: Tried[]): Promise<Attempt> {
    const { context, request } = this;
    const { pipeline, dispute, onNote } = request;
    const tried: Tried[] = [];
    for (const trial of trials) {
      const attempt = await dispute.upToDate(trial);
      if (attempt !== trial) await request.onAttempt(attempt);
      tried.push({ ...trial, ...attempt });
    }
    const tied = select(tried);
    if (tied[0].verdict.result === "failed") return tied[0];

    const { assignment } = dispute;
    const next = Math.max(...tried.map(({ number }) => number)) + 1;
    const onAttempt = (attempt: Attempt): Promise<void> => {
      this.reworks++;
      return request.onAttempt(attempt);
    };
    const attempt = await review(context, { pipeline, assignment, next, onAttempt, onNote }, tied);
    this.challenges = new Challenges(context, pipeline, { attempt, assignment });
    request.onPassed(attempt, assignment.reproduction);
    return this.#challenge(this.challenges, []);
  }

  /** A change of behaviour that stands keeps the search going, and becomes part of what it knows of that attempt. */
  async confirm(wave: Tried[], earlier: Tried[]): Promise<Tried[]> {
    if (this.challenges) await this.#challenge(this.challenges, wave);
    else if (wave.some(({ verdict }) => verdict.result !== "failed")) await this.among([...earlier, ...wave]);
    if (!this.challenges) return wave;

    const { best, wanted } = this.challenges;
    return wave.map((trial) => ({ ...trial, ...(trial.number === best.number && best), final: wanted === null }));
  }

  async #challenge(challenges: Challenges, attempts: Attempt[]): Promise<Attempt> {
    await challenges.proceed(attempts);
    const { best, assignment } = challenges;
    this.request.onPassed(best, assignment.reproduction);
    if (best.challenge) await this.request.onAttempt(best);
    return best;
  }
}
