import type { Measurements } from "../../core/measurements.js";
import { count } from "../../core/text.js";
import { codeList } from "./sections.js";

/** Which old tests now expect something else. A reviewer must agree with that, whatever was proved. */
export function changedExpectations(measurements: Measurements | null): string | null {
  const { rewritten = [], unmarked = [] } = measurements?.oldTests ?? {};
  const lines = [
    rewritten.length > 0 &&
      `**Changed expectations** in ${count(rewritten.length, "existing test")}, rewritten as part of the reproduction and seen failing without the patch: ${codeList(rewritten, 8)}.`,
    unmarked.length > 0 && `**No longer expected to fail:** ${codeList(unmarked, 8)}.`,
  ].filter(Boolean);
  return lines.length > 0 ? lines.join(" ") : null;
}
