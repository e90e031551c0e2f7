import { duration } from "../../core/text.js";
import { percent } from "./figures.js";
import type { Thread } from "./outline.js";

/** The narrowest mark, as a share of the run. Marks closer than this merge, which bounds how many a long run has. */
const GRAIN = 0.004;
const COLOURS: Record<string, string> = {
  model: "model",
  tool: "tool",
  verdict: "judge",
  evidence: "judge",
  "challenge-trial": "judge",
  "already-fixed": "judge",
  rival: "judge",
  reproduction: "judge",
  "base-tests": "judge",
  fault: "fault",
};

export interface Timeline {
  took: string;
  rows: { id: string; name: string; took: string; marks: { colour: string; x: string; width: string }[] }[];
}

function spanOf(steps: Thread["steps"]): { from: number; to: number } {
  return {
    from: steps.reduce((first, { from }) => Math.min(first, from), Number.POSITIVE_INFINITY),
    to: steps.reduce((last, { to }) => Math.max(last, to), 0),
  };
}

/** `now` is for a run that is under way. Null for a run that has no events yet. */
export function timelineOf(threads: Thread[], now: number | null): Timeline | null {
  if (threads.length === 0) return null;
  const whole = spanOf(threads.flatMap(({ steps }) => steps));
  const ms = Math.max(whole.to, now ?? 0) - whole.from;
  const shareAt = (at: number): number => (at - whole.from) / Math.max(1, ms);

  const rows = threads.flatMap(({ id, name, steps }) => {
    // The `end` event spans all the others.
    const shown = steps.filter(({ kind }) => kind !== "end").sort((a, b) => a.from - b.from);
    const marks: { colour: string; left: number; right: number }[] = [];
    for (const { kind, from, to } of shown) {
      const colour = COLOURS[kind];
      if (!colour) continue;
      const left = Math.min(shareAt(from), 1 - GRAIN);
      const right = Math.max(shareAt(to), left + GRAIN);
      const last = marks.findLast((mark) => mark.colour === colour);
      if (last && left <= last.right) last.right = Math.max(last.right, right);
      else marks.push({ colour, left, right });
    }
    if (marks.length === 0) return [];
    const { from, to } = spanOf(shown);
    const drawn = marks.map(({ colour, left, right }) => ({ colour, x: percent(left), width: percent(right - left) }));
    return { id, name, took: duration(to - from), marks: drawn };
  });
  return { took: duration(ms), rows };
}
