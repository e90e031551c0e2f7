import { isObject, type Json } from "./json.js";

const UNIT = "ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?";
const AMOUNT = String.raw`(\d{1,9}(?:\.\d{1,12})?) ?(${UNIT})(?![a-z])`;
const DELAY_IN_WORDS = new RegExp(
  String.raw`\b(?:again|retry\w*|wait|resets?|available)(?: in| after| for)?:? (?:about |~)?((?:${AMOUNT}(?:,| and)? ?){1,4})`,
  "i",
);
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** How long the provider asks to be left alone: the longest delay that it states, or else the time to its limit's reset. */
export function delayOf({ error, http }: { error: Json; http?: { headers: Headers } }): number | undefined {
  // An error inside a stream, or one that a router passes on, may carry the headers that it would have had.
  const relayed = [error.headers, isObject(error.metadata) && error.metadata.headers].filter(isObject);
  const headers = new Map([
    ...relayed.flatMap(Object.entries).map(([name, value]) => [name.toLowerCase(), String(value)] as const),
    ...(http?.headers ?? []),
  ]);
  const said = JSON.stringify(error);
  const stated = [
    Number.parseFloat(headers.get("retry-after-ms") ?? "") / 1000,
    secondsIn(headers.get("retry-after")),
    secondsIn(/retry_?delay[\\":\s]{1,12}([\d.]{1,20}s)/i.exec(said)?.[1]),
    secondsIn(/retry_after(?:_seconds)?[\\":\s]{1,12}([\d.]{1,20})/.exec(said)?.[1]),
    secondsIn(DELAY_IN_WORDS.exec(said)?.[1]),
  ];
  const resets = [...headers]
    .filter(([name]) => /ratelimit.*reset/.test(name) && headers.get(name.replace("reset", "remaining")) === "0")
    .map(([, value]) => secondsIn(value));
  return longest(stated) ?? longest(resets);
}

function longest(delays: number[]): number | undefined {
  const known = delays.filter((seconds) => seconds >= 0);
  return known.length > 0 ? Math.max(...known) : undefined;
}

/** Reads `7`, `1m30.5s`, `20 seconds`, a date, or a Unix time in seconds or milliseconds. NaN for anything else. */
function secondsIn(text = ""): number {
  if (/^[\d.]+$/.test(text)) {
    const number = Number(text);
    return number < 1e9 ? number : (number < 1e12 ? number : number / 1000) - Date.now() / 1000;
  }
  if (/\d:\d\d/.test(text)) return (Date.parse(text) - Date.now()) / 1000;
  const parts = [...text.toLowerCase().matchAll(new RegExp(AMOUNT, "g"))].map(
    ([, amount, unit = ""]) =>
      Number(amount) * (/^(ms|milli)/.test(unit) ? 0.001 : (UNIT_SECONDS[unit.charAt(0)] ?? 1)),
  );
  return parts.length > 0 ? parts.reduce((sum, part) => sum + part) : Number.NaN;
}
