import OpenAI, { type ClientOptions } from "openai";
import { z } from "zod";
import { ExplainedError } from "../../core/errors.js";
import type { Variables } from "../../core/variables.js";
import { withoutOthersHeaders } from "./custom-headers.js";
import { providerFetch } from "./http.js";
import { type Api, PROVIDERS, type Provider, providerAt, providerOfKey, providerOfModel } from "./providers.js";

/** All that a price depends on. */
export interface Tariff {
  /** Undefined for a server of the operator's own, or a gateway. */
  provider: Provider | undefined;
  baseUrl: string | undefined;
  /** US dollars per million tokens. */
  prices: { input: number; output: number } | undefined;
}

export interface Endpoint extends Tariff {
  baseUrl: string;
  apiKey: string | undefined;
  api: Api;
  /** The operator's model. Any other is a repository's choice. */
  defaultModel?: string;
  contextTokens: number | undefined;
  seesImages: boolean | undefined;
  idleSeconds: number;
  totalSeconds: number;
}

/** Node's fetch gives up after this much silence, whatever we ask for. */
const LONGEST_SILENCE_SECONDS = 300;

const price = z.coerce.number().min(0).describe("US dollars per million tokens, such as 2.5");
const key = z
  .string()
  .regex(/^[!-~]+$/)
  .describe("the key alone, on one line and without spaces");

/** Each description completes the sentence "Set it to …". */
const VARIABLES = {
  LLM_MODEL: z.string(),
  LLM_API_KEY: key,
  OPENAI_API_KEY: key,
  LLM_BASE_URL: z
    .url({ protocol: /^https?$/ })
    .regex(/^https?:\/\/[^@?#]+$/i)
    .describe("an http or https address with no password or query, such as http://localhost:11434/v1"),
  LLM_API: z.enum(["chat", "responses", "messages", "text"]).describe("chat, responses, messages or text"),
  LLM_INPUT_PRICE: price,
  LLM_OUTPUT_PRICE: price,
  LLM_CONTEXT_TOKENS: z.coerce.number().int().positive().describe("a number of tokens, such as 32768"),
  LLM_VISION: z.stringbool().describe("true or false"),
  LLM_IDLE_TIMEOUT: seconds(LONGEST_SILENCE_SECONDS),
  LLM_TIMEOUT: seconds(86_400),
};

type Variable = keyof typeof VARIABLES;
type Value<Name extends Variable> = z.output<(typeof VARIABLES)[Name]>;

function seconds(most: number): z.ZodType<number> {
  return z.coerce.number().positive().max(most).describe(`a number of seconds, above 0 and at most ${most}`);
}

/** A blank variable counts as unset. A wrong value is not quoted, since it may be a misplaced key. */
function read<Name extends Variable>(env: Variables, name: Name): Value<Name> | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  const parsed = VARIABLES[name].safeParse(text);
  if (!parsed.success) throw new ExplainedError(`${name} is not valid. Set it to ${VARIABLES[name].description}.`);
  return parsed.data as Value<Name>;
}

export function readTariff(env: Variables): Tariff {
  const [input, output] = [read(env, "LLM_INPUT_PRICE"), read(env, "LLM_OUTPUT_PRICE")];
  if ((input === undefined) !== (output === undefined)) {
    throw new ExplainedError("Only one of LLM_INPUT_PRICE and LLM_OUTPUT_PRICE is set. Set both, or neither.");
  }
  const prices = input === undefined || output === undefined ? undefined : { input, output };
  const baseUrl = read(env, "LLM_BASE_URL")?.replace(/(\/chat\/completions|\/responses)?\/*$/, "");
  if (baseUrl) return { provider: providerAt(baseUrl), baseUrl, prices };
  // A key of no named provider is never tried on OpenAI.
  const provider = providerOfModel(read(env, "LLM_MODEL") ?? (read(env, "LLM_API_KEY") ? "" : "openai/"));
  return { provider, baseUrl: provider?.baseUrl ?? undefined, prices };
}

/** The operator's variables alone choose the host: no model name in a repository's settings can move the key. */
export function readEndpoint(env: Variables): Endpoint {
  const { provider, baseUrl, prices } = readTariff(env);
  if (!baseUrl) {
    const prefixes = PROVIDERS.flatMap((known) => (known.baseUrl ? `${known.id}/` : [])).join(", ");
    throw new ExplainedError(
      `LLM_MODEL does not say which host serves the model. Set LLM_BASE_URL, or begin LLM_MODEL with one of ${prefixes}`,
    );
  }
  return {
    provider,
    baseUrl,
    prices,
    apiKey: keyFor(env, provider),
    api: read(env, "LLM_API") ?? provider?.api ?? "chat",
    defaultModel: read(env, "LLM_MODEL"),
    contextTokens: read(env, "LLM_CONTEXT_TOKENS"),
    seesImages: read(env, "LLM_VISION"),
    idleSeconds: read(env, "LLM_IDLE_TIMEOUT") ?? LONGEST_SILENCE_SECONDS,
    totalSeconds: read(env, "LLM_TIMEOUT") ?? 1800,
  };
}

/** A provider's key is sent to no other provider. LLM_API_KEY may go to a gateway, since it is set for that host. */
function keyFor(env: Variables, provider: Provider | undefined): string | undefined {
  const isOpenai = provider?.id === "openai";
  const isHostGiven = read(env, "LLM_BASE_URL") !== undefined;
  if (isOpenai && env.OPENAI_BASE_URL && !isHostGiven) {
    throw new ExplainedError("OPENAI_BASE_URL is set, but Fix-Me reads LLM_BASE_URL. Set that to the host you mean.");
  }
  const apiKey = read(env, "LLM_API_KEY") ?? (isOpenai ? read(env, "OPENAI_API_KEY") : undefined);
  if (!provider) return apiKey;
  if (!apiKey) {
    throw new ExplainedError(
      `No key is set for the model. Set LLM_API_KEY to your ${provider.id} key, or LLM_BASE_URL to a server that needs none.`,
    );
  }
  const issuer = providerOfKey(apiKey);
  if (issuer && issuer !== provider) {
    const cure = isHostGiven ? "Correct LLM_BASE_URL" : `Begin LLM_MODEL with ${issuer.id}/`;
    throw new ExplainedError(
      `The key is from ${issuer.id}, but the model is served by ${provider.id}. ${cure}, or change LLM_API_KEY.`,
    );
  }
  return apiKey;
}

/** Host and key are always given, because the SDK would otherwise take OpenAI's from the process's environment. */
export function createClient(endpoint: Endpoint): OpenAI {
  const options = {
    baseURL: endpoint.baseUrl,
    // The SDK insists on a key; the null header then removes it.
    apiKey: endpoint.apiKey ?? "none",
    defaultHeaders: endpoint.apiKey ? {} : { Authorization: null },
    adminAPIKey: null,
    ...(endpoint.provider?.id !== "openai" && { organization: null, project: null }),
    maxRetries: 0,
    timeout: Math.ceil(endpoint.totalSeconds * 1000),
    logLevel: "off",
    fetch: providerFetch,
  } satisfies ClientOptions;
  return withoutOthersHeaders(endpoint.provider, () => new OpenAI(options));
}
