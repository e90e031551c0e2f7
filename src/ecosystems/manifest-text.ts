import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";

/** What can be read of a JSON file, which may have comments. Nothing, if it is not an object. */
export function jsonObjectOf(text: string): Record<string, unknown> {
  return Object(parseJson(text, [], { allowTrailingComma: true }));
}

/** Nothing, if the file does not parse. */
export function tomlTableOf(text: string): Record<string, unknown> {
  try {
    return parseToml(text);
  } catch {
    return {};
  }
}

/** The value that these keys lead to, if any. */
export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => Object(inner)[key], value);
}

/** Every string in a value, however deep. */
export function stringsIn(value: unknown): string[] {
  return typeof value === "string" ? [value] : Object.values(Object(value)).flatMap(stringsIn);
}
