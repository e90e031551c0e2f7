import type { Patience } from "../../core/patience.js";
import type { Cache } from "../../core/ports/cache.js";
import type { Documents } from "../../core/ports/documents.js";
import type { Model } from "../../core/ports/model.js";
import type { Sandboxes } from "../../core/ports/sandbox.js";
import type { Syntax } from "../../core/ports/syntax.js";
import type { Secrets } from "../../core/secrets.js";
import type { OperatorEnvironment } from "../../environment/operator.js";
import type { TestTime } from "../../judge/time.js";
import type { SearchAids } from "../fix/search/find-fix.js";
import type { Rules } from "../worker/guard/rules.js";

export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** What an installation offers every run. */
export interface Services {
  model: Model;
  /** The operator's `LLM_MODEL`. */
  defaultModel: string | null;
  /** The model's replies come from a recording, so nothing is really spent. */
  replayed: boolean;
  sandboxes: Sandboxes;
  operator: OperatorEnvironment;
  rules: Rules;
  patience: Patience;
  secrets: Secrets;
  documents: Documents;
  syntax: Syntax;
  aids: SearchAids;
  cacheFor(repository: string): Cache;
  /** How a run shares its minutes out to tests. */
  testTime(minutes: number, workedMs: () => number): TestTime;
  log: Log;
}

export const NO_MODEL = "No model is named. Set `LLM_MODEL` where Fix-Me runs, or `model` in `.github/fix-me.yml`.";
