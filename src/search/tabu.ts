import type { SearchSettings } from "../core/config/search.js";
import type { Vector } from "../core/ports/embedder.js";
import { cosine } from "./vectors.js";

export interface Point {
  text: string;
  vector: Vector;
}

/** The same for texts that differ only in case, spacing or a closing stop. */
export function wordingOf(text: string): string {
  return text.trim().toLowerCase().replace(/\s+/g, " ").replace(/\.$/, "");
}

/** What has been tried, by meaning. What earlier runs tried never stops being tabu. */
export class Tabu {
  readonly #tried: Point[] = [];

  constructor(
    private readonly settings: Pick<SearchSettings, "tenure" | "tabu_similarity">,
    private readonly earlier: Point[],
  ) {}

  add(point: Point): void {
    this.#tried.push(point);
  }

  forbids({ text, vector }: Point): boolean {
    const { tenure, tabu_similarity } = this.settings;
    const recent = this.#tried.slice(Math.max(0, this.#tried.length - tenure));
    const wording = wordingOf(text);
    return [...this.earlier, ...recent].some(
      (tried) => cosine(tried.vector, vector) >= tabu_similarity || wordingOf(tried.text) === wording,
    );
  }

  wasTried({ text }: Point): boolean {
    return [...this.earlier, ...this.#tried].some((tried) => wordingOf(tried.text) === wordingOf(text));
  }

  /** The points, the one least like anything tried first. */
  byNovelty<Entry extends Point>(points: Entry[]): Entry[] {
    const tried = [...this.earlier, ...this.#tried];
    return points
      .map((point) => ({ point, likeness: Math.max(...tried.map(({ vector }) => cosine(vector, point.vector))) }))
      .sort((a, b) => a.likeness - b.likeness)
      .map(({ point }) => point);
  }
}
