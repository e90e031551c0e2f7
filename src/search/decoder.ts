import type { Vector } from "../core/ports/embedder.js";
import type { Point, Tabu } from "./tabu.js";

/** `path` names the step, and is the same each time a search gets there. */
export type Embed = (path: string, texts: string[]) => Promise<Point[]>;

export interface Move<Tried> {
  path: string;
  /** A long jump, away from what has failed. */
  kick: boolean;
  /** Draws a place one step from the search's own. `landmarks` set the scale where the anchors cannot. */
  aim(landmarks: Vector[]): Vector;
  tabu: Tabu;
  tried: Tried[];
  /** A new best has come in since the last move. */
  improved: boolean;
}

export interface Intention extends Point {
  /** Where the search goes if the attempt does well. */
  place: Vector;
}

/** Turns a move into words. Either method throws ExplainedError when what it relies on fails. */
export interface Decoder<Tried> {
  /** Sets texts in the space that the search moves in. */
  embed: Embed;
  /** Null when it has nothing left to try. */
  decode(move: Move<Tried>): Promise<Intention | null>;
}
