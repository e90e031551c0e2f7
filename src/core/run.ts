export type Outcome =
  "fixed" | "unverified" | "not_reproduced" | "needs_info" | "not_fixed" | "over_budget" | "cancelled" | "error";

/** Somebody put a label on an issue. Whether it is Fix-Me's label, and whether they may, is checked later. */
export interface LabelTrigger {
  kind: "label";
  /** GitHub's id for the delivery, which a resend keeps. */
  delivery: string;
  installation: number;
  repository: string;
  issue: number;
  sender: string;
  label: string;
  /** When GitHub says it happened, in milliseconds since the epoch. Events can arrive out of order. */
  at: number;
  /** The text that the labeller saw. Its author can edit the issue afterwards. */
  title: string;
  body: string;
}

export interface CommandLineTrigger {
  kind: "command-line";
  repository: string;
  issue: number | null;
}

export type Trigger = LabelTrigger | CommandLineTrigger;

/** A limit that was reached, by the setting that changes it. */
export interface Cap {
  key: string;
  limit: number;
}

export type Interruption =
  | { kind: "cancelled"; reason: string }
  | { kind: "capped"; cap: Cap }
  /** The worker is stopping or has lost the run. Another will resume it, so nothing is published. */
  | { kind: "handed-over" };

/** The reason with which a run's signal aborts. */
export class Interrupted extends Error {
  constructor(readonly interruption: Interruption) {
    super(`The run was interrupted (${interruption.kind}).`);
  }
}
