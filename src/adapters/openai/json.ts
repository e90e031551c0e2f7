export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Servers refuse a history that holds malformed arguments, which would keep the model from hearing of its mistake. */
export function resendable(callArguments: string): string {
  return isObject(parseJson(callArguments)) ? callArguments : "{}";
}
