import OpenAI, { type ClientOptions } from "openai";
import { ExplainedError } from "../../core/errors.js";
import { type Variables, variable } from "../../core/variables.js";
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

export function readTariff(env: Variables): Tariff {
  const [input, output] = [variable(env, "LLM_INPUT_PRICE"), variable(env, "LLM_OUTPUT_PRICE")];
  if ((input === undefined) !== (output === undefined)) {
    throw new ExplainedError("Only one of LLM_INPUT_PRICE and LLM_OUTPUT_PRICE is set. Set both, or neither.");
  }
  const prices = input === undefined || output === undefined ? undefined : { input, output };
  const baseUrl = variable(env, "LLM_BASE_URL")?.replace(/(\/chat\/completions|\/responses)?\/*$/, "");
  if (baseUrl) return { provider: providerAt(baseUrl), baseUrl, prices };
  // A key of no named provider is never tried on OpenAI.
  const provider = providerOfModel(variable(env, "LLM_MODEL") ?? (variable(env, "LLM_API_KEY") ? "" : "openai/"));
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
    api: variable(env, "LLM_API") ?? provider?.api ?? "chat",
    defaultModel: variable(env, "LLM_MODEL"),
    contextTokens: variable(env, "LLM_CONTEXT_TOKENS"),
    seesImages: variable(env, "LLM_VISION"),
    idleSeconds: variable(env, "LLM_IDLE_TIMEOUT"),
    totalSeconds: variable(env, "LLM_TIMEOUT"),
  };
}

/** A provider's key is sent to no other provider. LLM_API_KEY may go to a gateway, since it is set for that host. */
function keyFor(env: Variables, provider: Provider | undefined): string | undefined {
  const isOpenai = provider?.id === "openai";
  const isHostGiven = variable(env, "LLM_BASE_URL") !== undefined;
  if (isOpenai && env.OPENAI_BASE_URL && !isHostGiven) {
    throw new ExplainedError("OPENAI_BASE_URL is set, but Fix-Me reads LLM_BASE_URL. Set that to the host you mean.");
  }
  const apiKey = variable(env, "LLM_API_KEY") ?? (isOpenai ? variable(env, "OPENAI_API_KEY") : undefined);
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
  // The SDK also takes headers, which often hold a secret, from this variable, and has no option not to.
  const headers = process.env.OPENAI_CUSTOM_HEADERS;
  if (headers === undefined || endpoint.provider?.id === "openai") return new OpenAI(options);
  delete process.env.OPENAI_CUSTOM_HEADERS;
  try {
    return new OpenAI(options);
  } finally {
    process.env.OPENAI_CUSTOM_HEADERS = headers;
  }
}
