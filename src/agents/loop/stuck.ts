import type { Image } from "../../core/ports/model.js";

/** One thing that a model did, and what came of it. */
export interface Step {
  action: string;
  observation: string;
  images?: Image[];
  fault?: "malformed" | "timed-out";
}

export type Watch = { kind: "fine" } | { kind: "warn" } | { kind: "stop"; reason: string };

const FAULTS = { malformed: "replies that could not be used", "timed-out": "commands that ran out of time" };
const LONGEST_CYCLE = 4;

/** Timings, addresses and temporary names differ between two runs of the same thing. */
function masked({ action, observation }: Step): string {
  const volatile =
    /(?<!\d)\d+(\.\d+)? ?(ms|s|sec|seconds)\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d\S*|0x[0-9a-f]{6,}|\/tmp\/\S+/gi;
  return `${action}\0${observation.replace(volatile, "")}`;
}

/** Notices a model that is getting nowhere: three faults in a row, or a cycle that goes on after one warning. */
export function stuckWatch(): (turn: Step[]) => Watch {
  const seen: string[] = [];
  let faults: Step["fault"][] = [];
  let stopFrom: number | undefined;

  const repeats = (period: number): boolean =>
    seen.length >= 3 * period && seen.slice(-3 * period).every((step, index, last) => step === last[index % period]);

  return (turn) => {
    seen.push(turn.map(masked).join("\0"));
    const fault = turn.every((step) => step.fault) ? turn[0]?.fault : undefined;
    faults = fault === faults[0] ? [...faults, fault] : [fault];
    if (fault && faults.length >= 3) return { kind: "stop", reason: `it sent three ${FAULTS[fault]} in a row` };

    const period = Array.from({ length: LONGEST_CYCLE }, (_, index) => index + 1).find(repeats);
    if (!period) {
      stopFrom = undefined;
      return { kind: "fine" };
    }
    if (stopFrom === undefined) {
      stopFrom = seen.length + period;
      return { kind: "warn" };
    }
    if (seen.length < stopFrom) return { kind: "fine" };
    return {
      kind: "stop",
      reason: "it was stuck in a loop, repeating the same steps with the same results after a warning",
    };
  };
}
