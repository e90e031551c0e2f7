import type { Config } from "../core/config/schema.js";
import type { Environment } from "../core/environment.js";
import type { Issue, Remark } from "../core/issue.js";
import type { Journal } from "../core/journal.js";
import type { Ledger } from "../core/ledger.js";
import type { Cache } from "../core/ports/cache.js";
import type { Documents } from "../core/ports/documents.js";
import type { Model } from "../core/ports/model.js";
import type { Repository } from "../core/ports/repository.js";
import type { Syntax } from "../core/ports/syntax.js";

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
}

/** All that running tests takes: no model, and no issue. */
export type Testbed = Pick<
  RunContext,
  "config" | "journal" | "signal" | "repository" | "base" | "environment" | "cache"
>;
