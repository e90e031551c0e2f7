import type { Config } from "../../core/config/schema.js";
import type { Outage } from "../../core/errors.js";
import type { Issue, Remark } from "../../core/issue.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Ledger } from "../../core/ledger.js";
import type { Documents } from "../../core/ports/documents.js";
import type { Model } from "../../core/ports/model.js";
import type { Syntax } from "../../core/ports/syntax.js";
import type { Testbed } from "../../judge/testbed.js";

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

/** What preparing and judging an agent's work needs. It cannot reach a model. */
export interface JudgingContext extends Testbed {
  config: Config;
  issue: Issue;
}

/** What a stage needs that both talks to a model and has its work judged. */
export interface RunContext extends ModelContext, JudgingContext {}
