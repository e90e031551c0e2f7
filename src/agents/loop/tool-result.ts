import { dataOf } from "../../core/journal/events.js";
import type { Image } from "../../core/ports/model.js";
import type { ModelContext } from "./context.js";
import { prompt } from "./prompts.js";

const MOST_IN_A_RESULT = 4;
/** In characters of base64. Every provider takes a picture of this size, and a request of the run's total. */
const LARGEST = 4_000_000;
const MOST_IN_A_RUN = 16_000_000;

const sizeOf = (images: Image[]): number => images.reduce((total, { base64 }) => total + base64.length, 0);

/** A result as it is journalled: with a note in place of the images that the model cannot see, or that do not fit. */
export function withSeeableImages(context: ModelContext, model: string, result: ToolResult): ToolResult {
  const { images = [], ...rest } = result;
  if (images.length === 0) return rest;
  const noting = (section: string): string => `${result.text}\n${prompt("loop", section)}`;
  if (!context.model.abilities(model).seesImages) return { ...rest, text: noting("cannot-see") };

  const earlier = dataOf(context.journal.events, "tool").flatMap((result) => result.images ?? []);
  const room = MOST_IN_A_RUN - sizeOf(earlier);
  const shown = images
    .filter(({ base64 }) => base64.length <= LARGEST)
    .filter((_, at, all) => at < MOST_IN_A_RESULT && sizeOf(all.slice(0, at + 1)) <= room);
  return { ...rest, text: shown.length < images.length ? noting("images-left-out") : result.text, images: shown };
}

export interface ToolResult {
  text: string;
  images?: Image[];
  timedOut?: boolean;
  /** A command did not exit 0. */
  failed?: boolean;
}
