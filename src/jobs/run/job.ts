import type { ModelContext, Waiting } from "../../agents/loop/context.js";
import type { Config } from "../../core/config/schema.js";
import type { Issue } from "../../core/issue.js";
import type { JournalEvent } from "../../core/journal/events.js";
import { dataOf } from "../../core/journal/events.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Forge } from "../../core/ports/forge.js";
import type { TunedInForce } from "../../core/ports/tuning-store.js";
import type { Guarded } from "../worker/guard/guarded.js";
import type { Lease } from "../worker/lease.js";
import type { Note } from "./notes.js";
import type { RunState } from "./state.js";

/** What a run of any kind starts from, in the App or at the command line. */
export interface Job {
  config: Config;
  /** Those of the settings that tuning chose. */
  tuned?: TunedInForce;
  lease: Lease;
  /** What the run's journal already holds, when it is resumed. */
  past: JournalEvent[];
  /** Only the App can publish checks. */
  forge: Guarded<Forge & Partial<Pick<Collaboration, "ensureCheck">>>;
  /** Whether its request, and not the settings, gave its cap in dollars. */
  hasOwnBudget?: boolean;
  /** An outage that cannot be waited out is thrown, and the journal gets no ending. */
  isTrial?: boolean;
  watch?: { state(state: RunState): void; event(event: JournalEvent): void };
}

/** What a job has besides when it works on an issue. */
export interface OnIssue {
  issue: Issue;
  /** Where a fix is pushed, when it is not the issue's usual branch. */
  branch?: string;
  /** The branch that the command named with `--base`. */
  askedBase?: string | null;
  steering?: ModelContext["steering"];
}

export type IssueJob = Job & OnIssue;

/** A run under way. */
export interface Progress<State extends RunState = RunState> {
  journal: Journal;
  state: State;
  waiting: Waiting;
  /** Records progress in the run's state, and shows it. */
  update(news: Partial<State>): void;
  /** Shows a warning, and resolves once it has been posted. */
  warn(markdown: string): Promise<void>;
  /** Adds to what the maintainer will be told at the end. */
  note(...notes: Note[]): void;
}

/** What the journal's `start` event says that a run was asked to do. A follow-up's terms name its pull request. */
export type Terms = Pick<Job, "config" | "tuned"> & {
  base?: { branch: string };
  issue?: Issue;
  branch?: string;
  pull?: number;
  head?: string;
};

/** The terms that a run began with, which it keeps when it is resumed. */
export function termsIn(past: JournalEvent[]): Terms | undefined {
  return dataOf(past, "start")[0];
}
