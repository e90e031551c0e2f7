import { parseJson } from "../../core/json.js";

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Servers refuse a history that holds malformed arguments, which would keep the model from hearing of its mistake. */
export function resendable(callArguments: string): string {
  return isObject(parseJson(callArguments)) ? callArguments : "{}";
}
