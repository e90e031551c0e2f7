import { join } from "node:path";
import { MINILM, miniLm } from "../adapters/embeddings/minilm.js";
import { filesInFolder, filesOnHub } from "../adapters/embeddings/model-files.js";
import { servedEmbedder } from "../adapters/embeddings/served.js";
import { readEndpoint } from "../adapters/models/endpoint.js";
import { replayModel } from "../adapters/replay/model.js";
import { UNBILLED, xragSoftTokens } from "../adapters/soft-token/xrag.js";
import { fileCache } from "../adapters/store/file-cache.js";
import type { JournalEvent } from "../core/journal/events.js";
import type { Cache } from "../core/ports/cache.js";
import type { Embedder } from "../core/ports/embedder.js";
import type { SoftTokens } from "../core/ports/soft-tokens.js";
import { type Variables, variable } from "../core/variables.js";
import { recordedEmbedder } from "../jobs/fix/search/embeddings.js";
import type { SearchAids } from "../jobs/fix/search/request.js";

interface Setting {
  env: Variables;
  dataDir: string;
  /** The journal that is being replayed. */
  recording?: JournalEvent[];
}

/** Reads no file and sends nothing until a search asks for its first embedding. */
export function searchAids({ env, dataDir, recording }: Setting): SearchAids {
  if (recording) return { embedder: recordedEmbedder(recording), softTokens: recordedSoftTokens(recording) };
  return { embedder: embedderFor(env, fileCache(join(dataDir, "embeddings"))), softTokens: xragSoftTokens(env) };
}

function recordedSoftTokens(recording: JournalEvent[]): SoftTokens | null {
  const calls = recording.filter(({ kind, data }) => kind === "model" && data.agent === "decoder");
  const decoder = replayModel(calls, UNBILLED);
  if (!decoder.name) return null;
  return { encoder: recordedEmbedder(recording), model: decoder.name, primedWith: () => decoder };
}

/** `downloads` keeps the local model's files. */
export function embedderFor(env: Variables, downloads: Cache): Embedder {
  const paidModel = variable(env, "EMBEDDING_MODEL");
  // A replay has no endpoint, so it is read only when it is needed.
  if (paidModel) return { paidModel, embed: (...call) => servedEmbedder(readEndpoint(env), paidModel).embed(...call) };
  const folder = variable(env, "FIX_ME_EMBEDDING_DIR");
  const hub = variable(env, "HF_ENDPOINT");
  return miniLm(folder ? filesInFolder(folder) : filesOnHub(hub, MINILM, downloads));
}
