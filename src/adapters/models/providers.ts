export type Api = "chat" | "responses" | "messages" | "text";

export interface Provider {
  /** Also the prefix of its models' names in `LLM_MODEL`. */
  id: string;
  /** Null where each customer has an address of their own. */
  baseUrl: string | null;
  api?: Api;
  /** Names that are this provider's even without the prefix. */
  models?: RegExp;
  /** How its keys, and nobody else's, begin. */
  keys?: RegExp;
}

export const PROVIDERS: Provider[] = [
  {
    id: "openai",
    baseUrl: "https://api.openai.com/v1",
    api: "responses",
    models: /^(gpt-(?!oss)|o\d|codex-|ft:gpt-)/,
    keys: /^sk-(proj|svcacct)-/,
  },
  { id: "azure", baseUrl: null, api: "responses" },
  {
    id: "anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    api: "messages",
    models: /^claude-/,
    keys: /^sk-ant-/,
  },
  {
    id: "gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    models: /^gemini-/,
    keys: /^AIza/,
  },
  { id: "openrouter", baseUrl: "https://openrouter.ai/api/v1", keys: /^sk-or-/ },
  { id: "deepseek", baseUrl: "https://api.deepseek.com/v1" },
  { id: "groq", baseUrl: "https://api.groq.com/openai/v1", keys: /^gsk_/ },
  { id: "mistral", baseUrl: "https://api.mistral.ai/v1" },
  { id: "together_ai", baseUrl: "https://api.together.xyz/v1" },
  { id: "xai", baseUrl: "https://api.x.ai/v1", keys: /^xai-/ },
];

/** LiteLLM's prefixes for a server of one's own. In `openai/gpt-oss-20b`, though, the prefix is part of the name. */
const OWN_SERVER_PREFIX = /^(openai(?!\/gpt-oss)|azure|litellm_proxy|hosted_vllm|lm_studio|ollama|ollama_chat)\//;

export function providerAt(baseUrl: string): Provider | undefined {
  const { hostname } = new URL(baseUrl);
  const isAzure = /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/.test(hostname);
  return PROVIDERS.find((known) => (known.baseUrl ? new URL(known.baseUrl).hostname === hostname : isAzure));
}

export function providerOfModel(model: string): Provider | undefined {
  return PROVIDERS.find((known) => model.startsWith(`${known.id}/`) || known.models?.test(model));
}

export function providerOfKey(key: string): Provider | undefined {
  return PROVIDERS.find((known) => known.keys?.test(key));
}

/** The model's name without the prefix that only said where to send it. */
export function servedName(provider: Provider | undefined, model: string): string {
  return model.replace(provider ? new RegExp(`^${provider.id}/`) : OWN_SERVER_PREFIX, "");
}
