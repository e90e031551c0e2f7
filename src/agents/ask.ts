import { setTimeout as sleep } from "node:timers/promises";
import { ExplainedError } from "../core/errors.js";
import type { Capped } from "../core/ledger.js";
import { oncePer } from "../core/memo.js";
import type { Message, ModelFailure, ModelReply, ModelRequest } from "../core/ports/model.js";
import type { ModelContext } from "./context.js";

/** The data of a `model` event. */
export interface RecordedReply extends ModelReply {
  agent: string;
  model: string;
  usd: number | null;
}

const TRIES = 4;
const LONGEST_WAIT_SECONDS = 120;
/** Providers scale pictures down, so one costs a bounded number of tokens however many bytes it has. */
const TOKENS_PER_IMAGE = 5000;

const bytesIn = oncePer((message: Message): number => {
  const images = message.role === "user" ? (message.images?.length ?? 0) : 0;
  return images * TOKENS_PER_IMAGE + Buffer.byteLength(JSON.stringify({ ...message, images: undefined }));
});

/** An upper bound on the tokens in these messages. */
export function bytesOf(messages: Message[]): number {
  return messages.reduce((total, message) => total + bytesIn(message), 0);
}

/** One paid reply: reserved, sent, settled and journalled. This is the only place that retries a model. */
export async function ask(
  { model, journal, ledger, signal }: ModelContext,
  agent: string,
  request: ModelRequest,
  inputAtMost?: number,
): Promise<RecordedReply | Capped | ModelFailure> {
  const requestBytes = bytesOf(request.messages) + Buffer.byteLength(JSON.stringify(request.tools));
  const call = { ...request, agent, requestBytes, inputAtMost };
  const recorded = journal.find<RecordedReply>(request.path);
  if (recorded?.usage) ledger.observe(call, recorded.usage);
  if (recorded) return recorded;

  for (let tries = 1; ; tries++) {
    const reservation = await ledger.reserve(call, signal);
    if (reservation.kind === "capped") return reservation;

    const began = Date.now();
    const answer = await model.complete({ ...request, maxOutputTokens: reservation.outputTokens }, signal);
    if (answer.kind === "reply") {
      const { usd } = await reservation.settle(answer.usage ?? "unknown");
      return journal.record("model", request.path, { ...answer, agent, model: request.model, usd }, began);
    }

    await reservation.settle(answer.maybeBilled ? "unknown" : "free");
    await journal.record("fault", `${request.path}/fault/${reservation.id}`, answer, began);
    signal.throwIfAborted();
    if (answer.cause === "overflow") return answer;
    if (answer.cause === "final") throw new ExplainedError(answer.message);
    if (tries === TRIES)
      throw new ExplainedError(`The model's provider failed ${TRIES} times in a row. ${answer.message}`);
    const seconds = Math.min(answer.retryAfterSeconds ?? 2 ** (tries - 1), LONGEST_WAIT_SECONDS);
    await sleep(seconds * 1000, undefined, { signal });
  }
}
