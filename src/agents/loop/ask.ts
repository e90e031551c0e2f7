import { ExplainedError, Outage } from "../../core/errors.js";
import { dataOf, type EventData } from "../../core/journal/events.js";
import type { Journal } from "../../core/journal/journal.js";
import type { PlannedCall } from "../../core/ledger.js";
import { oncePer } from "../../core/memo.js";
import type { Message, ModelFailure, ModelRequest } from "../../core/ports/model.js";
import type { Capped } from "../../core/spend.js";
import type { ModelContext } from "./context.js";

/** The data of a `model` event. */
export type RecordedReply = EventData<"model">;

/** After this many replies have broken off, each at the price of a whole one, a tiny request goes ahead of the next. */
const BREAKS_BEFORE_PROBING = 2;
const PROBE = { messages: [{ role: "user", text: "Say OK." }] satisfies Message[], tools: [], maxOutputTokens: 16 };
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
  context: ModelContext,
  agent: string,
  request: ModelRequest,
  inputAtMost?: number,
): Promise<RecordedReply | Capped | ModelFailure> {
  const { journal, ledger, waiting } = context;
  const call = { ...planned(agent, request), inputAtMost };
  const recorded = journal.find("model", request.path);
  if (recorded?.usage) ledger.observe(call, recorded.usage);
  if (recorded) return recorded;

  for (let tries = 1; ; tries++) {
    const began = Date.now();
    const isDoubtful = breaksAt(journal, `${request.path}/fault/`) >= BREAKS_BEFORE_PROBING;
    const stillDown = isDoubtful ? await probe(context, agent, request) : null;
    const answer = stillDown ?? (await send(context, call, "fault"));
    if (answer.kind === "reply") return journal.record("model", request.path, answer, began);
    if (answer.kind === "capped" || answer.cause === "overflow") return answer;
    if (answer.cause === "final") throw new ExplainedError(answer.message);

    // Each of these tries may be charged, so they are spaced out to cost little even over days.
    const spacing = stillDown
      ? 1.1 ** breaksAt(journal, `${request.path}/probe/`)
      : 4 ** (breaksAt(journal, `${request.path}/fault/`) - BREAKS_BEFORE_PROBING);
    const outage = outageOf(answer, answer.maybeBilled ? spacing * (waiting?.retryMs ?? 0) : 0);
    if (!waiting) throw outage;
    await waiting.waitOut(outage, tries);
  }
}

/** For a failure that is `transient` or `blocked`. */
export function outageOf({ cause, message, ofRepository, retryAfterSeconds = 0 }: ModelFailure, leastMs = 0): Outage {
  return new Outage(message, {
    of: ofRepository ? "repository" : "provider",
    needsMending: cause === "blocked",
    retryAfterMs: Math.max(retryAfterSeconds * 1000, leastMs),
  });
}

function planned(agent: string, request: ModelRequest): ModelRequest & PlannedCall {
  const requestBytes = bytesOf(request.messages) + Buffer.byteLength(JSON.stringify(request.tools));
  return { ...request, agent, requestBytes };
}

/** A failure is journalled under the call's path, as `faults`. */
async function send(
  { model, journal, ledger, signal }: ModelContext,
  call: ModelRequest & PlannedCall,
  faults: "fault" | "probe",
): Promise<RecordedReply | Capped | ModelFailure> {
  const reservation = await ledger.reserve(call, signal);
  if (reservation.kind === "capped") return reservation;

  const began = Date.now();
  const { agent, requestBytes, inputAtMost, ...request } = call;
  const answer = await model.complete({ ...request, maxOutputTokens: reservation.outputTokens }, signal);
  if (answer.kind === "reply") {
    const { usd } = await reservation.settle(answer.usage ?? "unknown");
    return { ...answer, agent, model: request.model, usd };
  }
  await reservation.settle(answer.maybeBilled ? "unknown" : "free");
  await journal.record("fault", `${request.path}/${faults}/${reservation.id}`, answer, began);
  signal.throwIfAborted();
  return answer;
}

/** Null unless the provider still fails. Even a refusal of the probe shows that it answers. */
async function probe(context: ModelContext, agent: string, request: ModelRequest): Promise<ModelFailure | null> {
  const answer = await send(context, planned(agent, { path: request.path, model: request.model, ...PROBE }), "probe");
  return answer.kind === "failure" && answer.cause === "transient" ? answer : null;
}

/** How many tries broke off in a way that may have been charged. The journal remembers them across parkings. */
function breaksAt({ events }: Journal, prefix: string): number {
  const tries = events.filter(({ path }) => path.startsWith(prefix));
  return dataOf(tries, "fault").filter(({ cause, maybeBilled }) => cause === "transient" && maybeBilled).length;
}
