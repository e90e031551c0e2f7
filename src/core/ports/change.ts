import type { Checkout } from "./forge.js";

/** Somebody's change, in the host's copy of the repository. */
export interface ProposedChange {
  /** The commit that holds it. For a work tree, that is one which only the host's copy has. */
  head: string;
  /** Its branch or ref, or null for a work tree with uncommitted files. */
  name: string | null;
  /** The branch that it is meant for, as that stands now. */
  target: Checkout;
}

/** Where a change comes from: a folder, or a pull request. */
export interface ChangeSource {
  fetch(signal: AbortSignal): Promise<ProposedChange>;
  /** Whether its author has gone on since it was fetched. */
  hasMoved(): Promise<boolean>;
}
