import { ExplainedError } from "../../core/errors.js";
import { type Variables, variable } from "../../core/variables.js";
import type { Endpoint } from "../models/endpoint.js";

/** The start of the names of one server's variables. */
export type Server = "FIX_ME_ENCODER" | "FIX_ME_DECODER";

const DEADLINE_SECONDS = 60;

export function modelOf(env: Variables, server: Server): string {
  return variable(env, `${server}_MODEL`);
}

/** Each server is sent its own key and no other. */
export function endpointOf(env: Variables, server: Server): Endpoint {
  const baseUrl = variable(env, `${server}_URL`);
  if (!baseUrl)
    throw new ExplainedError(`\`${server}_URL\` is not set. Set it to the server's API, which usually ends in /v1.`);
  return {
    baseUrl,
    apiKey: variable(env, `${server}_KEY`),
    api: "chat",
    idleSeconds: DEADLINE_SECONDS,
    totalSeconds: DEADLINE_SECONDS,
    provider: undefined,
    prices: undefined,
    contextTokens: undefined,
    seesImages: false,
  };
}
