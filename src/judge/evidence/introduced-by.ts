import { bisect } from "./bisect.js";
import { type EvidenceKind, OUT_OF_TIME } from "./kind.js";

/** The commit that brought the bug. Finding none is no gap: many a bug is as old as its code. */
export const introducedBy: EvidenceKind = {
  name: "introduced_by",
  appliesTo: ({ reproduction }) => reproduction !== null,
  async gather({ testbed, reproduction, changed, sources }, found) {
    if (!reproduction) return null;
    const paths = sources.length > 0 ? sources.map(({ path }) => path) : changed;
    const result = await bisect(testbed, { reproduction, paths, seek: "broke", seconds: testbed.time.secondsLeft() });
    if (result.kind === "found") found.introduced_by = result.commit;
    return result.kind === "out-of-time" ? OUT_OF_TIME : null;
  },
};
