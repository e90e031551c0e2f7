import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { configSchema } from "./schema.js";

export function unwrapped(schema: unknown): unknown {
  return schema instanceof z.ZodPrefault || schema instanceof z.ZodDefault ? schema.unwrap() : schema;
}

export function keysOf(schema: unknown): Map<string, unknown> {
  const inner = unwrapped(schema);
  return new Map(inner instanceof z.ZodObject ? Object.entries(inner.shape) : []);
}

function pathsIn(schema: unknown): string[] {
  return [...keysOf(schema)].flatMap(([key, child]) => [key, ...pathsIn(child).map((path) => `${key}.${path}`)]);
}

/** A valid key written in the wrong section is likelier than a misspelling of one of its neighbours. */
export function nearestKey(section: string[], key: string): string {
  const misplaced = pathsIn(configSchema).find((path) => path === key || path.endsWith(`.${key}`));
  if (misplaced && misplaced !== [...section, key].join(".")) return misplaced;
  const schema = section.reduce<unknown>((parent, name) => keysOf(parent).get(name), configSchema);
  return [...section, closest(key.toLowerCase(), [...keysOf(schema).keys()])].join(".");
}
