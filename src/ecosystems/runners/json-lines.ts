import type { z } from "zod";
import { parseJson } from "../../core/json.js";

/** The lines that hold JSON of this shape. A killed runner leaves half a line, and some mix in plain text. */
export function jsonLines<T>(text: string, shape: z.ZodType<T>): T[] {
  return text.split("\n").flatMap((line) => {
    if (!line.startsWith("{")) return [];
    const parsed = shape.safeParse(parseJson(line));
    return parsed.success ? [parsed.data] : [];
  });
}
