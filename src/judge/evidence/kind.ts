import type { EvidenceName, GatheredEvidence } from "../../core/evidence.js";
import type { Reproduction } from "../../core/report.js";
import type { Testbed } from "../testbed.js";
import type { ChangedSource } from "./sources.js";
import type { Variants } from "./variants.js";

/** A patch that has passed, and the means to learn more of it. */
export interface Inquiry {
  /** Its signal also fires when this kind's time is up. */
  testbed: Testbed;
  reproduction: Reproduction | null;
  /** Every path that the patch changes, and those of them that are the product's code. */
  changed: string[];
  sources: ChangedSource[];
  variants: Variants;
  /** Those of the kinds that came before. */
  gaps: GatheredEvidence["gaps"];
}

export type EvidenceSoFar = {
  [Name in Exclude<EvidenceName, "introduced_by">]: NonNullable<GatheredEvidence[Name]>;
} & Pick<GatheredEvidence, "introduced_by">;

export const OUT_OF_TIME = "the time for evidence ran out";

export interface EvidenceKind {
  name: EvidenceName;
  /** Whether there is anything of this kind to measure. If not, its field is null, and the reader is told nothing. */
  appliesTo(inquiry: Inquiry): boolean;
  /**
   * Adds to `found` as it goes, so that nothing is lost when the time is up. Resolves to why the measuring is not
   * whole, as a clause, or to null.
   */
  gather(inquiry: Inquiry, found: EvidenceSoFar): Promise<string | null>;
}
