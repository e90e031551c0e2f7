import { createHash } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import type { Cache } from "./ports/cache.js";

/** Raise it whenever a stored value's shape or meaning changes: terms, patterns and hashes included. */
const FORMAT_VERSION = 4;
const SEAL_BYTES = 32;

/** Ties the bytes to their key and format, and to the V8 that serialised them. */
function sealOf(key: string, bytes: Uint8Array): Buffer {
  return createHash("sha256").update(`${FORMAT_VERSION} ${process.versions.v8} ${key}\n`).update(bytes).digest();
}

/** Null for an entry that is missing, damaged, or written by another version or another program. */
export async function load<Value>(cache: Cache, key: string): Promise<Value | null> {
  const entry = await cache.get(key);
  if (!entry) return null;
  const bytes = entry.subarray(SEAL_BYTES);
  return sealOf(key, bytes).equals(entry.subarray(0, SEAL_BYTES)) ? deserialize(bytes) : null;
}

export async function store(cache: Cache, key: string, value: unknown): Promise<void> {
  const bytes = serialize(value);
  await cache.put(key, Buffer.concat([sealOf(key, bytes), bytes]));
}
