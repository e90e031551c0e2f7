import { ExplainedError } from "../../core/errors.js";
import { remembered } from "../../core/memo.js";
import type { EmbeddingRequest, Embeddings, Vector } from "../../core/ports/embedder.js";
import type { Model, ModelFailure } from "../../core/ports/model.js";
import type { SoftTokens } from "../../core/ports/soft-tokens.js";
import { type Variables, variable } from "../../core/variables.js";
import { servedEmbedder } from "../embeddings/served.js";
import { loadProjector } from "./projector.js";
import { completeAfter } from "./prompt-embeds.js";
import { endpointOf, modelOf } from "./servers.js";

/** Half-precision rounding moves a unit vector's length by less than this. */
const ROUNDING = 0.01;

/** Nobody bills the operator for a token of their own server. */
export const UNBILLED: Pick<Model, "price" | "worstPrice"> = { price: () => 0, worstPrice: () => 0 };

/**
 * An xRAG projector between two servers of the operator's own, or null when none is set. Nothing is read or checked
 * until a search needs it, so a fault here costs that search its intentions and stops no run.
 */
export function xragSoftTokens(env: Variables): SoftTokens | null {
  const path = variable(env, "FIX_ME_PROJECTOR");
  if (!path) return null;

  // A file that is mended is picked up with no restart.
  const projector = remembered(() => loadProjector(path));

  async function embed(request: EmbeddingRequest, signal: AbortSignal): Promise<Embeddings> {
    const encoder = servedEmbedder(endpointOf(env, "FIX_ME_ENCODER"), modelOf(env, "FIX_ME_ENCODER"));
    const { inputWidth } = await projector();
    const answer = await encoder.embed(request, signal);
    if (answer.kind === "failure") {
      throw new ExplainedError(
        "The soft-token encoder gave no vectors. Check that its server is up, and `FIX_ME_ENCODER_URL`, " +
          "`FIX_ME_ENCODER_MODEL` and `FIX_ME_ENCODER_KEY`.",
      );
    }
    for (const vector of answer.vectors) {
      requireWidth(vector, inputWidth);
      requireRaw(vector);
    }
    return answer;
  }

  async function tokenFor(vector: Vector): Promise<Vector> {
    const { inputWidth, project } = await projector();
    // A resumed search takes its vectors from the journal, and the projector may have changed since.
    requireWidth(vector, inputWidth);
    return project(vector);
  }

  return {
    encoder: { paidModel: null, embed: (request, signal) => embed(request, signal).catch(asFailure) },
    model: modelOf(env, "FIX_ME_DECODER"),
    primedWith: (vector) => ({
      complete: (request, signal) =>
        tokenFor(vector)
          .then((token) => completeAfter(token, endpointOf(env, "FIX_ME_DECODER"), request, signal))
          .catch(asFailure),
      ...UNBILLED,
      abilities: () => ({ contextTokens: null, seesImages: false }),
    }),
  };
}

function requireWidth(vector: Vector, width: number): void {
  if (vector.length === width) return;
  throw new ExplainedError(
    `The projector takes vectors of ${width} numbers, but the encoder's have ${vector.length}. ` +
      "Set `FIX_ME_ENCODER_MODEL` to the model that the projector was trained for.",
  );
}

/** Servers normalise by default, and nothing later would fail on such a vector, though the projector never saw one. */
function requireRaw(vector: Vector): void {
  if (Math.abs(Math.hypot(...vector) - 1) > ROUNDING) return;
  throw new ExplainedError(
    "The soft-token encoder's vectors are normalised, but the projector takes raw ones. " +
      "Turn normalisation off on the server at `FIX_ME_ENCODER_URL`.",
  );
}

function asFailure(error: unknown): ModelFailure {
  if (!(error instanceof ExplainedError)) throw error;
  return { kind: "failure", cause: "final", message: error.message, maybeBilled: false };
}
