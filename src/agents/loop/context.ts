import type { Config } from "../../core/config/schema.js";
import type { Environment } from "../../core/environment.js";
import type { Outage } from "../../core/errors.js";
import type { Issue, Remark } from "../../core/issue.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Ledger } from "../../core/ledger.js";
import type { Cache } from "../../core/ports/cache.js";
import type { Documents } from "../../core/ports/documents.js";
import type { Model } from "../../core/ports/model.js";
import type { Repository } from "../../core/ports/repository.js";
import type { Syntax } from "../../core/ports/syntax.js";
import type { TestTime } from "../../judge/time.js";

/** How a run sits out an outage without giving up its sandboxes. */
export interface Waiting {
  /** The unit of every delay. */
  retryMs: number;
  /** Resolves when it is time for another try, after `tries` have failed. Throws the outage if the run cannot wait so. */
  waitOut(outage: Outage, tries: number): Promise<void>;
}

/** What any conversation needs. */
export interface ModelContext {
  config: Config;
  model: Model;
  /** The model of an agent whose settings name none. */
  defaultModel: string;
  journal: Journal;
  ledger: Ledger;
  syntax: Syntax;
  documents: Documents;
  signal: AbortSignal;
  /** Without it, an outage is thrown at once. */
  waiting?: Waiting;
  /** All that people who may write have said since the run's issue text was taken, oldest first. */
  steering?(): Promise<Remark[]>;
}

/** A run whose repository is checked out and set up. */
export interface RunContext extends ModelContext {
  issue: Issue;
  repository: Repository;
  /** The commit being fixed. */
  base: string;
  environment: Environment;
  cache: Cache;
  time: TestTime;
}
