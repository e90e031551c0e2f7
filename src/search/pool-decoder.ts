import { ExplainedError, rethrowOutage } from "../core/errors.js";
import type { Decoder, Embed, Move } from "./decoder.js";
import { type Point, wordingOf } from "./tabu.js";
import { cosine, unit } from "./vectors.js";

export interface PoolSources<Tried> {
  embed: Embed;
  /** Intentions written in the light of what has been tried. They may repeat themselves and earlier ones. */
  propose(path: string, tried: Tried[]): Promise<string[]>;
}

/** Decodes a vector to the nearest open entry in a pool of written intentions. Its vectors have unit length. */
export function poolDecoder<Tried>(sources: PoolSources<Tried>): Decoder<Tried> {
  const pool: Point[] = [];

  const embed: Embed = async (path, texts) =>
    (await sources.embed(path, texts)).map(({ text, vector }) => ({ text, vector: unit(vector) }));

  async function refill({ path, tried }: Move<Tried>): Promise<void> {
    const fresh = new Map<string, string>();
    for (const text of await sources.propose(path, tried)) {
      if (!fresh.has(wordingOf(text))) fresh.set(wordingOf(text), text);
    }
    for (const { text } of pool) fresh.delete(wordingOf(text));
    if (fresh.size > 0) pool.push(...(await embed(path, [...fresh.values()])));
  }

  async function entriesFor(move: Move<Tried>): Promise<Point[]> {
    const open = (): Point[] => pool.filter((entry) => !move.tabu.forbids(entry));
    // Embeddings can miss the one word in which two intentions differ.
    const untried = (): Point[] => pool.filter((entry) => !move.tabu.wasTried(entry));
    if (move.improved || open().length === 0) {
      await refill(move).catch((error) => {
        rethrowOutage(error);
        if (!(error instanceof ExplainedError) || untried().length === 0) throw error;
      });
    }
    const entries = open();
    return entries.length > 0 ? entries : untried();
  }

  return {
    embed,
    async decode(move) {
      const open = await entriesFor(move);
      // In hundreds of dimensions a random step seldom changes which entry is nearest, so a kick explores this way.
      const within = move.kick ? move.tabu.byNovelty(open).slice(0, Math.ceil(open.length / 2)) : open;
      const aim = move.aim(pool.map(({ vector }) => vector));
      const [nearest] = within
        .map((entry) => ({ entry, likeness: cosine(entry.vector, aim) }))
        .sort((a, b) => b.likeness - a.likeness);
      return nearest ? { ...nearest.entry, place: nearest.entry.vector } : null;
    },
  };
}
