import { configSchema } from "../../core/config/schema.js";
import { ExplainedError } from "../../core/errors.js";
import type { AllowedModel } from "../../search/tuning/space.js";

const ADVICE =
  "List models with commas, each with any temperatures (0 to 2) or reasoning efforts to try: gpt-4.1=0/0.7,gpt-5=low/high.";

/** Reads `FIX_ME_TUNING_MODELS`. Throws an ExplainedError for an entry that is wrong, so call it at start-up. */
export function readAllowedModels({ FIX_ME_TUNING_MODELS = "" }: NodeJS.ProcessEnv): AllowedModel[] {
  const entries = FIX_ME_TUNING_MODELS.split(",").map((entry) => entry.trim());
  return entries.filter(Boolean).map((entry) => {
    const refusal = new ExplainedError(`FIX_ME_TUNING_MODELS has "${entry}". ${ADVICE}`);
    const [, name, values] = /^([^\s=]+)(?:=(\S+))?$/.exec(entry) ?? [];
    if (!name) throw refusal;
    const samplings = (values?.split("/") ?? []).map((value) => {
      const fixer = /^\d/.test(value) ? { temperature: Number(value) } : { reasoning_effort: value };
      const { data } = configSchema.safeParse({ agents: { fixer } });
      if (!data) throw refusal;
      return data.agents.fixer;
    });
    return {
      name,
      temperatures: samplings.flatMap(({ temperature }) => temperature ?? []).sort((a, b) => a - b),
      efforts: samplings.flatMap(({ reasoning_effort }) => reasoning_effort ?? []),
    };
  });
}
