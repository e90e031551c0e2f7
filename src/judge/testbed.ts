import type { Environment } from "../core/environment.js";
import type { EventData } from "../core/journal/events.js";
import type { Journal } from "../core/journal/journal.js";
import type { Cache } from "../core/ports/cache.js";
import type { Repository } from "../core/ports/repository.js";
import type { Syntax } from "../core/ports/syntax.js";
import type { TestTime } from "./time.js";

/** All that running tests takes: no model, and no issue. */
export interface Testbed {
  time: TestTime;
  journal: Journal;
  signal: AbortSignal;
  repository: Repository;
  /** The commit that patches apply to. */
  base: string;
  environment: Environment;
  cache: Cache;
  /** What the suite did when recipes were tried, by the baseline's key. A run too poor to cache is still not repeated. */
  trials?: Map<string, EventData<"base-tests">>;
  syntax: Syntax;
}
