import type { z } from "zod";

/** The lines that hold JSON of this shape. A killed runner leaves half a line, and some mix in plain text. */
export function jsonLines<T>(text: string, shape: z.ZodType<T>): T[] {
  return text.split("\n").flatMap((line) => {
    if (!line.startsWith("{")) return [];
    try {
      return [shape.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
}
