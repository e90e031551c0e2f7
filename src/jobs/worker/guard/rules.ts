import { type Config, configSchema } from "../../../core/config/schema.js";
import { ExplainedError } from "../../../core/errors.js";
import { code } from "../../../core/markdown/safe.js";
import type { Model } from "../../../core/ports/model.js";
import type { Cap } from "../../../core/run.js";
import { allowList, listed, type Variables, variable } from "../../../core/variables.js";

/** What the operator lets repositories have, whatever their settings and commands say. */
export interface Rules {
  /** `repository` is owner/name. */
  serves(repository: string): boolean;
  /** The settings, with no limit above its ceiling, and no domain that the operator does not allow. */
  bind(config: Config): Config;
  /** Whether raising the setting would not help. */
  isCeiling(cap: Cap): boolean;
  /** The same model, which refuses a name that is not allowed before anything is sent. */
  restrict(model: Model): Model;
}

const CEILINGS = [
  ["budget", "usd_per_issue", "FIX_ME_MAX_USD_PER_ISSUE"],
  ["budget", "usd_per_day", "FIX_ME_MAX_USD_PER_DAY"],
  ["budget", "usd_per_month", "FIX_ME_MAX_USD_PER_MONTH"],
  ["budget", "tokens", "FIX_ME_MAX_TOKENS"],
  ["budget", "minutes", "FIX_ME_MAX_MINUTES"],
  ["budget", "open_pull_requests", "FIX_ME_MAX_OPEN_PULL_REQUESTS"],
  ["verify", "per_day", "FIX_ME_MAX_VERIFICATIONS_PER_DAY"],
  ["tuning", "usd_per_month", "FIX_ME_MAX_TUNING_USD_PER_MONTH"],
] as const;

/** Throws an ExplainedError for a variable that is wrong, so call it at start-up. */
export function readRules(env: Variables): Rules {
  const isOwner = allowList(env.FIX_ME_ALLOWED_OWNERS);
  const isModel = allowList(env.FIX_ME_ALLOWED_MODELS);
  const isDomain = allowList(env.FIX_ME_ALLOWED_DOMAINS);
  const ceilings = CEILINGS.flatMap(([section, key, name]) =>
    variable(env, name) !== undefined ? [{ section, key, most: ceilingIn(env, name, section, key) }] : [],
  );
  return {
    serves: (repository) => isOwner(repository.split("/")[0] ?? ""),
    bind(config) {
      const browser = { ...config.browser, domains: config.browser.domains.filter(isDomain) };
      const bound = {
        ...config,
        browser,
        budget: { ...config.budget },
        verify: { ...config.verify },
        tuning: { ...config.tuning },
      };
      for (const { section, key, most } of ceilings) {
        const limits = bound[section] as Record<typeof key, number>;
        limits[key] = Math.min(limits[key], most);
      }
      return bound;
    },
    isCeiling: (cap) => ceilings.some(({ section, key, most }) => cap.key === `${section}.${key}` && cap.limit >= most),
    restrict: (model) => ({
      ...model,
      async complete(request, signal) {
        if (isModel(request.model) || request.model === variable(env, "LLM_MODEL"))
          return model.complete(request, signal);
        const choices = listed(env.FIX_ME_ALLOWED_MODELS).map((glob) => code(glob));
        const message = `Whoever operates Fix-Me does not allow the model ${code(request.model)}. Choose one that matches ${choices.join(", ")}.`;
        return { kind: "failure", cause: "final", message, maybeBilled: false };
      },
    }),
  };
}

/** A ceiling must be a value that its setting could have. */
function ceilingIn(env: Variables, name: string, section: string, key: string): number {
  const most = Number(env[name]);
  if (configSchema.safeParse({ [section]: { [key]: most } }).success) return most;
  throw new ExplainedError(
    `${name} is "${env[name]}". Set it to a plain number that ${section}.${key} could have, or unset it for no ceiling.`,
  );
}
