import OpenAI from "openai";
import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { Vector } from "../../core/ports/embedder.js";
import type { Message, ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";
import { oneLine } from "../../core/text.js";
import { chatProtocol } from "../models/chat.js";
import { createClient, type Endpoint } from "../models/endpoint.js";
import { NotConnected } from "../models/http.js";
import { torchSave } from "./torch-save.js";

const LONGEST_QUOTE = 300;
const CHECK_SERVER = "Check `FIX_ME_DECODER_URL` and that the server is up.";

/** One chat request to a vLLM server, with `token` as an input embedding before the first user message's text. */
export async function completeAfter(
  token: Vector,
  endpoint: Endpoint,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<ModelReply | ModelFailure> {
  // The SDK's own time-out ends with the headers.
  const deadline = AbortSignal.timeout(endpoint.totalSeconds * 1000);
  try {
    const answer = await createClient(endpoint).chat.completions.create(
      {
        model: request.model,
        messages: withToken(token, request.messages),
        max_tokens: request.maxOutputTokens,
        temperature: request.temperature,
      },
      { signal: AbortSignal.any([signal, deadline]) },
    );
    const reply = chatProtocol(endpoint).read([{ ...answer }], request);
    if (reply.kind === "reply") return reply;
  } catch (error) {
    if (signal.aborted) return failure("was cancelled.", true);
    if (deadline.aborted) return failure(`did not answer in ${endpoint.totalSeconds} s. ${CHECK_SERVER}`, true);
    if (error instanceof OpenAI.APIError && error.status) return refusal(error.status, error.message, endpoint);
    if (error instanceof Error && error.cause instanceof NotConnected)
      return failure(`could not be reached (${error.cause.code}). ${CHECK_SERVER}`, false);
  }
  return failure(`gave no whole chat completion. ${CHECK_SERVER}`, true);
}

function withToken(token: Vector, messages: Message[]): ChatCompletionMessageParam[] {
  const part = { type: "prompt_embeds", data: torchSave(token).toString("base64") };
  const first = messages.findIndex(({ role }) => role === "user");
  // The part is vLLM's own, so the SDK's types lack it.
  return messages.map(({ role, text }, at) => ({
    role,
    content: at === first ? [part, { type: "text", text }] : text,
  })) as ChatCompletionMessageParam[];
}

function refusal(status: number, words: string, { apiKey }: Endpoint): ModelFailure {
  const said = `It said: ${oneLine(apiKey ? words.replaceAll(apiKey, "[key]") : words, LONGEST_QUOTE)}`;
  if (status === 429 || status >= 500)
    return { ...failure(`is busy or down. Check its log. ${said}`, false), cause: "transient" };
  if (status === 401 || status === 403) return failure(`refused the key. Check \`FIX_ME_DECODER_KEY\`. ${said}`, false);
  return failure(
    "refused the request. Check that `FIX_ME_DECODER_URL` is a vLLM server started with `--enable-prompt-embeds`, " +
      `and that \`FIX_ME_DECODER_MODEL\` is the model that the projector was trained for. ${said}`,
    false,
  );
}

function failure(what: string, maybeBilled: boolean): ModelFailure {
  return { kind: "failure", cause: "final", message: `The soft-token decoder ${what}`, maybeBilled };
}
