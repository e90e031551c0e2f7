import { z } from "zod";

/** A page's query has a mistake, which the message names. */
export class BadAddress extends Error {}

export const phrase = z.string().regex(/^\P{Cc}{1,1000}$/u, "one line of at most 1,000 characters");

/** An empty value, as a form sends for a field that was left alone, counts as none. Each schema's message says what it takes. */
export function readQuery<Fields extends z.ZodRawShape>(fields: Fields, query: URLSearchParams) {
  const given = [...query].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
  const { success, data, error } = z.object(fields).partial().safeParse(Object.fromEntries(given));
  if (success) return data;
  throw new BadAddress(error.issues.map(({ path, message }) => `"${String(path[0])}" must be ${message}.`).join(" "));
}

export function addressOf(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value ? [[name, String(value)]] : [],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
