import { join } from "node:path";
import { xragSoftTokens } from "../../adapters/soft-token/xrag.js";
import { fileCache } from "../../adapters/store/file-cache.js";
import { prompt } from "../../agents/loop/prompts.js";
import type { ModelRequest } from "../../core/ports/model.js";
import { dataPath } from "../data-folder.js";
import { embedderFor } from "../search-aids.js";
import { type Diagnosis, ok, warning } from "./finding.js";

const WITHOUT = "Until then, a search makes unguided attempts.";

/** Embeds one sentence as a search would, and decodes it again where soft tokens are set up. */
export async function checkEmbeddings(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const { signal } = new AbortController();
  const request = { path: "doctor", texts: [prompt("doctor", "task")] };
  const kept = fileCache(join(dataPath(env), "embeddings"));
  const answer = await embedderFor(env, { ...kept, put: async () => {} }).embed(request, signal);
  if (answer.kind === "failure") return warning(`${answer.message} ${WITHOUT}`);

  const softTokens = xragSoftTokens(env);
  if (!softTokens) return ok("The embedding model gave a vector.");
  const encoded = await softTokens.encoder.embed(request, signal);
  if (encoded.kind === "failure") return warning(`${encoded.message} ${WITHOUT}`);
  const messages: ModelRequest["messages"] = request.texts.map((text) => ({ role: "user", text }));
  const decoded = await softTokens
    .primedWith(encoded.vectors[0] ?? new Float32Array())
    .complete({ path: "doctor", model: softTokens.model, messages, tools: [], maxOutputTokens: 16 }, signal);
  if (decoded.kind === "failure") return warning(`${decoded.message} ${WITHOUT}`);
  return ok("The embedding model gave a vector, and the soft-token servers answered.");
}
