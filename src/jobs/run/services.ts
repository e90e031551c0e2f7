import type { Patience } from "../../core/patience.js";
import type { Cache } from "../../core/ports/cache.js";
import type { Documents } from "../../core/ports/documents.js";
import type { Model } from "../../core/ports/model.js";
import type { Sandboxes } from "../../core/ports/sandbox.js";
import type { Syntax } from "../../core/ports/syntax.js";
import type { Secrets } from "../../core/secrets.js";
import type { OperatorEnvironment } from "../../environment/operator.js";
import type { TestTime } from "../../judge/time.js";
import type { SearchAids } from "../fix/search/request.js";
import type { Rules } from "../worker/guard/rules.js";

export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** What `executeRun` needs for a run of any kind. */
export interface RunServices {
  /** The model's replies come from a recording, so nothing is really spent. */
  replayed: boolean;
  rules: Rules;
  patience: Patience;
  secrets: Secrets;
  log: Log;
}

/** What it takes to set a commit up and run its tests. */
export interface TestbedServices {
  sandboxes: Sandboxes;
  operator: OperatorEnvironment;
  syntax: Syntax;
  cacheFor(repository: string): Cache;
  /** How a run shares its minutes out to tests. */
  testTime(minutes: number, workedMs: () => number): TestTime;
}

/** What it takes to talk to a model. */
export interface ModelServices {
  model: Model;
  /** The operator's `LLM_MODEL`. */
  defaultModel: string | null;
  documents: Documents;
  syntax: Syntax;
}

/** What it takes to set a commit up for agents. */
export type AgentServices = TestbedServices & ModelServices;

/** All that an installation offers. Only a whole job takes this; a stage takes the part that it needs. */
export interface Services extends RunServices, TestbedServices, ModelServices {
  aids: SearchAids;
}

export const NO_MODEL = "No model is named. Set `LLM_MODEL` where Fix-Me runs, or `model` in `.github/fix-me.yml`.";
