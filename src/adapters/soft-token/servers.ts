import { ExplainedError } from "../../core/errors.js";
import type { Variables } from "../../core/variables.js";
import type { Endpoint } from "../models/endpoint.js";

/** The start of the names of one server's variables. */
export type Server = "FIX_ME_ENCODER" | "FIX_ME_DECODER";

/** The models that xRAG's published projector was trained between. */
const XRAG_MODELS: Record<Server, string> = {
  FIX_ME_ENCODER: "Salesforce/SFR-Embedding-Mistral",
  FIX_ME_DECODER: "mistralai/Mistral-7B-Instruct-v0.2",
};

const DEADLINE_SECONDS = 60;

export function modelOf(env: Variables, server: Server): string {
  return env[`${server}_MODEL`]?.trim() || XRAG_MODELS[server];
}

/** Each server is sent its own key and no other. A wrong value is not quoted, since it may hold a secret. */
export function endpointOf(env: Variables, server: Server): Endpoint {
  const baseUrl = env[`${server}_URL`]?.trim() ?? "";
  if (!/^https?:\/\/[^@?#]+$/i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new ExplainedError(
      `\`${server}_URL\` is not set to an http or https address with no password or query. ` +
        "Set it to the server's API, which usually ends in /v1.",
    );
  }
  return {
    baseUrl,
    apiKey: env[`${server}_KEY`]?.trim() || undefined,
    api: "chat",
    idleSeconds: DEADLINE_SECONDS,
    totalSeconds: DEADLINE_SECONDS,
    provider: undefined,
    prices: undefined,
    contextTokens: undefined,
    seesImages: false,
  };
}
