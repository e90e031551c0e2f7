import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { ExplainedError } from "../../core/errors.js";
import type { Cache } from "../../core/ports/cache.js";
import { boundedBody } from "../bounded-body.js";

export interface ModelFiles {
  read(name: string): Promise<Uint8Array>;
  /** The files that were read have loaded, so they are worth keeping: a proxy's error page is not. */
  keep(): Promise<void>;
}

/** A run is waiting, and can do without. */
const SILENCE_MS = 8000;
const TOTAL_MS = 180_000;
/** Ten times the largest file of the model. */
const MOST_BYTES = 256 * 2 ** 20;

/** A copy of a model's repository that the operator made. */
export function filesInFolder(folder: string): ModelFiles {
  return {
    read: (name) =>
      readFile(join(folder, name)).catch((cause) => {
        throw new ExplainedError(`FIX_ME_EMBEDDING_DIR has no readable ${name}. Put it there, or unset the variable.`, {
          cause,
        });
      }),
    keep: async () => {},
  };
}

/** A model's repository on a Hugging Face hub, downloaded once. */
export function filesOnHub(hub: string, model: string, cache: Cache): ModelFiles {
  const fresh = new Map<string, Uint8Array>();
  return {
    async read(name) {
      const key = `${model}/resolve/main/${name}`;
      const kept = await cache.get(key);
      if (kept) return kept;
      const content = await download(`${hub.replace(/\/+$/, "")}/${key}`).catch((cause) => {
        throw new ExplainedError(
          `${model} could not be downloaded. Set EMBEDDING_MODEL, or HF_ENDPOINT to a hub that can be reached, ` +
            "or FIX_ME_EMBEDDING_DIR to a copy of the model.",
          { cause },
        );
      });
      fresh.set(key, content);
      return content;
    },
    async keep() {
      for (const [key, content] of fresh) await cache.put(key, content);
      fresh.clear();
    },
  };
}

async function download(url: string): Promise<Uint8Array> {
  const stop = new AbortController();
  const silence = setTimeout(() => stop.abort(), SILENCE_MS);
  try {
    const response = await fetch(url, { signal: AbortSignal.any([stop.signal, AbortSignal.timeout(TOTAL_MS)]) });
    if (!response.ok) throw new Error(`The hub answered ${response.status}.`);
    const content = await boundedBody(response.body, MOST_BYTES, () => silence.refresh());
    if (!content) throw new Error(`The hub sent more than ${MOST_BYTES} bytes.`);
    return content;
  } finally {
    clearTimeout(silence);
    stop.abort();
  }
}
