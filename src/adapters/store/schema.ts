import type { Dependency } from "../../core/errors.js";
import type { Lane, PullRequestRecord } from "../../core/ports/store.js";

/** Times are milliseconds since the epoch; flags are 0 or 1. A `repository` is a key of `repositories`, or a folder's. */
export interface Tables {
  /** `id` is GitHub's. `named_at` is when it was first seen with its present name. */
  repositories: { id: number; key: string; name: string; named_at: number; installation: number | null };
  runs: {
    id: string;
    delivery: string | null;
    installation: number | null;
    repository: string;
    issue: number | null;
    label: string | null;
    sender: string | null;
    trigger: string;
    triggered_at: number;
    /** No two of a repository's runs share one, so it gives their order of arrival. */
    created_at: number;
    state: "queued" | "running" | "done";
    outcome: string | null;
    cancel_reason: string | null;
    /** Rises with each claim, so that a replaced worker's writes can be told from its successor's. */
    generation: number;
    /** No worker may claim the run before this: the end of its lease, or of a delay. */
    held_until: number;
    worked_ms: number;
    lane: Lane;
    /** The name of its kind of job, from when it enters the `work` lane. */
    kind: string | null;
    /** The pull request that a follow-up is for. */
    pull: number | null;
    /** How often in a row its job has thrown. */
    failures: number;
    /** How often its lease has run out since its journal last grew. */
    deaths: number;
    /** What it waits for has changed since it was claimed: zero, or one of `WOKEN`. */
    woken: number;
    /** Its `Needs`, once it has asked for a turn. */
    cap_usd: number | null;
    opens_pull: number;
    has_turn: number;
    journal_bytes: number;
    errand: number;
    /** The `Obstacle` that it is parked or held back by, and what that is of. */
    outage: string | null;
    outage_of: Dependency | null;
    /** Since when it has waited without getting any further, and, if it is held back, until when it may. */
    parked_at: number | null;
    expires_at: number | null;
    /** It has met the outage itself. */
    tried: number;
    /** It holds back the other runs that need the same thing. */
    holds: number;
    /** The cause that its comment gives. */
    told: string | null;
    /** Its issue's title, and the same as it is searched. */
    title: string | null;
    search: string | null;
    reproduced: number;
    /** The pull request that it opened or replaced. */
    opened_pull: number | null;
    /** Why it waits its turn, or how it ended if its journal does not say. */
    notice: string | null;
  };
  shares: {
    lane: Lane;
    installation: number;
    /** Highest for the installation that last had a run started, so that they take turns. */
    served: number;
    /** In `intake`: how many more runs it can surely be given before its queue has to be counted again. */
    room: number;
  };
  workers: { id: string; slots: number; alive_until: number };
  remarks: { run: string; id: number; position: number; content: string };
  pull_requests: PullRequestRecord;
  /** Repositories whose code every machine must delete, since the App was uninstalled from them. */
  purges: { repository: string; at: number };
  events: { run: string; position: number; path: string; event: string };
  ledger: {
    id: string;
    run: string;
    generation: number;
    repository: string;
    at: number;
    open: number;
    path: string;
    agent: string;
    model: string;
    usd: number | null;
    input_tokens: number;
    output_tokens: number;
    cached_tokens: number;
    ms: number;
    estimated: number;
  };
  /** The ledger's settled calls, added up by triggers for each day and each month. */
  spending: {
    unit: "day" | "month";
    at: number;
    repository: string;
    model: string;
    usd: number;
    calls: number;
    unpriced_calls: number;
    input_tokens: number;
    output_tokens: number;
  };
  /** A row for each repository. One that only the command line has tuned has no appointment. */
  tunings: {
    repository: string;
    installation: number | null;
    schedule: string | null;
    due_at: number | null;
    generation: number;
    held_until: number;
  };
  tuned: { repository: string; format: number; version: number; content: string };
  tuning_notes: { repository: string; key: string; format: number; content: string };
}
