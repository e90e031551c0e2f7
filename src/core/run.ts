import type { Issue, IssueState } from "./issue.js";

export type Outcome =
  "fixed" | "unverified" | "not_reproduced" | "needs_info" | "not_fixed" | "over_budget" | "cancelled" | "error";

/** Something that happened on an issue. Whether its sender may start a run is checked later. */
interface IssueEvent {
  /** Stays the same when GitHub sends the event again. */
  delivery: string;
  installation: number;
  repository: string;
  issue: number;
  sender: string;
  /** When GitHub says it happened, in milliseconds since the epoch. Events can arrive out of order. */
  at: number;
  /** The text that the sender saw. The issue's author can edit it afterwards. */
  title: string;
  body: string;
}

/** Any label, since only the repository's settings say which is Fix-Me's; or a comment's `/fix-me` line. */
export type GitHubTrigger = IssueEvent & ({ kind: "label"; label: string } | { kind: "comment"; command: string });

export interface CommandLineTrigger {
  kind: "command-line";
  repository: string;
  issue: number | null;
}

export type Trigger = GitHubTrigger | CommandLineTrigger;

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

/** A fix for a branch that a command names has a branch of its own, so that it can stand beside the main one. */
export function branchFor({ number }: Issue, base: string | null = null): string {
  return `fix-me/issue-${number ?? "local"}${base ? `-${base.replace(/\W+/g, "-")}` : ""}`;
}

/** Why a run is no longer wanted, going by the issue as it stands now. A webhook that says so may be late or lost. */
export function withdrawal(issue: IssueState | null, trigger: Trigger): string | null {
  if (trigger.kind === "command-line") return null;
  if (!issue) return "the issue was deleted or moved";
  if (!issue.open) return "the issue was closed";
  return trigger.kind === "label" && !issue.labels.includes(trigger.label) ? "the label was removed" : null;
}
