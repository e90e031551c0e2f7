import { createHash } from "node:crypto";

/** In hexadecimal. */
export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** A key for plain JSON. The order of an object's members counts. */
export function jsonKey(value: unknown): string {
  return sha256(JSON.stringify(value));
}
