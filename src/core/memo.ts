import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";

/** Remembers the latest results of a pure function, which callers must not change. A null key, or a failure, is not kept. */
export function memoised<Input extends unknown[], Result>(
  size: number,
  keyOf: (...input: Input) => string | null,
  compute: (...input: Input) => Promise<Result>,
): (...input: Input) => Promise<Result> {
  const kept = new LRUCache<string, Promise<Result>>({ max: size });
  return (...input) => {
    const key = keyOf(...input);
    if (key === null) return compute(...input);
    const result = kept.get(key) ?? compute(...input);
    kept.set(key, result);
    result.catch(() => kept.delete(key));
    return result;
  };
}

/** Remembers a pure function's result for as long as its argument lives. Neither may be changed. */
export function oncePer<Input extends object, Result>(compute: (input: Input) => Result): (input: Input) => Result {
  const kept = new WeakMap<Input, Result>();
  return (input) => {
    if (!kept.has(input)) kept.set(input, compute(input));
    return kept.get(input) as Result;
  };
}

/** Loads once, but tries again after a failure. */
export function remembered<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let value: Promise<Value> | undefined;
  return () => {
    value ??= load().catch((error: unknown) => {
      value = undefined;
      throw error;
    });
    return value;
  };
}

/** A key for arguments that may be large, such as a file's bytes. */
export function digestOf(...parts: (string | Uint8Array | null)[]): string {
  return parts.map((part) => (part === null ? "" : createHash("sha256").update(part).digest("base64"))).join();
}
