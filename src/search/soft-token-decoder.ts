import { ExplainedError } from "../core/errors.js";
import type { Vector } from "../core/ports/embedder.js";
import type { Decoder, Embed, Intention } from "./decoder.js";

export interface SoftTokenSources {
  embed: Embed;
  /** What a model says when the vector is part of its prompt. */
  verbalise(path: string, vector: Vector): Promise<string>;
}

const REDRAWS = 15;
const LEAST_WORDS = 3;
const MOST_CHARACTERS = 600;

/** Decodes the very place that was aimed at, in the encoder's raw space, and stays there rather than at the text. */
export function softTokenDecoder({ embed, verbalise }: SoftTokenSources): Decoder<unknown> {
  return {
    embed,
    async decode({ path, aim, tabu }) {
      const forbidden: Intention[] = [];
      for (let draw = 0; draw <= REDRAWS; draw++) {
        const place = aim([]);
        const text = (await verbalise(`${path}/${draw}`, place)).trim();
        if (isJunk(text)) continue;
        for (const point of await embed(`${path}/${draw}`, [text])) {
          if (!tabu.forbids(point)) return { ...point, place };
          forbidden.push({ ...point, place });
        }
      }
      if (forbidden.length > 0) return tabu.byNovelty(forbidden).find((point) => !tabu.wasTried(point)) ?? null;
      throw new ExplainedError(
        `The soft-token decoder wrote no sentence in ${REDRAWS + 1} tries. Lower \`search.local_step\` and \`search.kick_step\`.`,
      );
    },
  };
}

/** Far from the vectors that it was trained on, a model falls silent, stutters or prints symbols. */
function isJunk(text: string): boolean {
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  const distinct = new Set(words).size;
  return (
    text.length > MOST_CHARACTERS ||
    distinct < Math.max(LEAST_WORDS, words.length / 3) ||
    words.join("").length < text.length / 2
  );
}
