import pLimit from "p-limit";
import type { AgentSettings } from "../../core/config/schema.js";
import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import type { Image } from "../../core/ports/model.js";
import type { Capped } from "../../core/spend.js";
import { vote } from "../../core/vote.js";
import type { ModelContext } from "../loop/context.js";
import { converse } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";

/** What a submission is worth. With feedback the model may try again, and the answer stands unless it does. */
export interface Weighed<Answer> {
  answer: Answer | null;
  feedback?: string;
}

export interface SampledQuestion<Submission, Answer> {
  task: string;
  /** `path` is a place in the journal, and `earlier` the answer that stands so far. */
  weigh(submission: Submission, path: string, earlier: Answer | null): Promise<Weighed<Answer>>;
}

export interface Sampling<Submission, Answer> {
  /** Sample N is journalled under `PATH/N`. */
  path: string;
  role: Role<Submission>;
  settings: AgentSettings;
  images: Image[];
  questions: SampledQuestion<Submission, Answer>[];
  /** With it, sampling stops once half of the samples, and two at least, have one key and that answer is good. */
  agreement?: { keyOf(answer: Answer): string | null; isGood(answer: Answer): Promise<boolean> };
}

export interface Samples<Answer> {
  /** In the order asked. Null for a model that had its say and gave nothing; absent for one that never had it. */
  answers: (Answer | null)[];
  capped: Capped | null;
  /** What ended the sampling early, such as a provider that is down. */
  failure: ExplainedError | null;
}

const MOST_STEPS = 3;
const AT_ONCE = 3;

/** Puts each question in a conversation of its own. Whatever stops it, the answers in hand are kept. */
export async function sample<Submission, Answer>(
  context: ModelContext,
  { path, role, settings, images, questions, agreement }: Sampling<Submission, Answer>,
): Promise<Samples<Answer>> {
  const answers: (Answer | null | undefined)[] = [];
  const errors: unknown[] = [];
  let capped: Capped | null = null;

  async function draw({ task, weigh }: SampledQuestion<Submission, Answer>, index: number): Promise<void> {
    const ending = await converse(context, {
      path: `${path}/${index + 1}`,
      role,
      settings: { ...settings, steps: Math.min(settings.steps, MOST_STEPS) },
      task,
      images,
      async review(submission, at) {
        const { answer, feedback } = await weigh(submission, at, answers[index] ?? null);
        answers[index] = answer;
        return feedback ? { kind: "returned", feedback } : { kind: "accepted", result: null };
      },
    });
    if (ending.kind === "capped") capped = ending;
    else answers[index] ??= null;
  }

  const draws = questions.map((question, index) => async () => {
    if (errors.length === 0) await draw(question, index).catch((error: unknown) => errors.push(error));
  });
  // The first goes alone, so that the others find the start of their prompts in the provider's cache.
  await draws.shift()?.();
  const limit = pLimit(AT_ONCE);
  const quorum = Math.max(2, Math.ceil(questions.length / 2));
  // Each wave is waited for whole, so that a resumed run stops at the same sample.
  for (let size = agreement ? quorum - 1 : draws.length; draws.length > 0; size = AT_ONCE) {
    await Promise.all(draws.splice(0, size).map((each) => limit(each)));
    if (!agreement || errors.length > 0 || draws.length === 0) continue;
    const given = answers.filter((answer) => answer !== undefined && answer !== null);
    const [leader] = vote(given.map(agreement.keyOf));
    const agreed = leader && leader.count >= quorum && given[leader.first];
    if (agreed && (await agreement.isGood(agreed))) break;
  }
  context.signal.throwIfAborted();
  errors.forEach(rethrowOutage);
  for (const error of errors) if (!(error instanceof ExplainedError)) throw error;
  const failure = errors.find((error) => error instanceof ExplainedError) ?? null;
  return { answers: answers.filter((answer) => answer !== undefined), capped, failure };
}

/** One line from the role's `angles`, in turn. Many models refuse a temperature, so this is what varies the samples. */
export function angle({ name }: Pick<Role<unknown>, "name">, index: number): string {
  const angles = prompt(name, "angles").split(/\n+/);
  return angles[index % angles.length] ?? "";
}
