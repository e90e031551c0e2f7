import type { ConfigLayer } from "../../core/config/file.js";
import type { AgentSettings, Config } from "../../core/config/schema.js";
import { type Configuration, isWritten, type Value, valueAt } from "./configuration.js";

export interface Parameter {
  name: string;
  /** The empty one is the value in force. */
  options: Configuration[];
  /** Neighbouring options are alike. */
  ordered: boolean;
  /** How often it is among the few that one tuning races, beside the others' weights. */
  weight: number;
}

export type Space = Parameter[];

export interface AllowedModel {
  name: string;
  /** The values to try, in rising order; empty when the model takes none. */
  temperatures: number[];
  efforts: NonNullable<AgentSettings["reasoning_effort"]>[];
}

export interface Tunable {
  /** The settings in force, earlier tuned values included: the incumbent. */
  config: Config;
  /** The operator's `LLM_MODEL`. */
  defaultModel: string;
  /** The model in force keeps its temperature and effort unless it is listed. */
  models: AllowedModel[];
  /** Every value that `agents.NAME.prompt` may take, the default included. */
  prompts: readonly string[];
  /** The maintainers' own files. A key that one of them sets is not tuned. */
  written: ConfigLayer[];
}

type Agent = keyof Config["agents"];

const STEP_FACTORS = [0.5, 0.75, 1, 1.5];
const AGENT_WEIGHTS: [Agent, number][] = [
  ["fixer", 4],
  ["reporter", 2],
];

export function spaceOf(tunable: Tunable): Space {
  const { config, prompts } = tunable;
  const choice = (key: string, weight: number, values: readonly Value[]): Parameter =>
    parameter(tunable, key, weight, false, [valueAt(config, key) as Value, ...values]);
  const amount = (key: string, weight: number, values: number[]): Parameter => {
    const sorted = [valueAt(config, key) as number, ...values].sort((a, b) => a - b);
    return parameter(tunable, key, weight, true, sorted);
  };
  const steps = (agent: Agent): number[] => STEP_FACTORS.map((by) => Math.ceil(config.agents[agent].steps * by));

  const space = [
    ...AGENT_WEIGHTS.map(([agent, weight]) => modelParameter(tunable, agent, weight * 4)),
    choice("pipeline", 3, ["two-agent", "agentless"]),
    choice("search.method", 2, ["none", "resample", "intention"]),
  ];
  if (config.pipeline === "agentless") space.push(amount("agentless.patch_samples", 4, [3, 6, 12]));
  else {
    for (const [agent, weight] of AGENT_WEIGHTS) {
      space.push(amount(`agents.${agent}.steps`, weight, steps(agent)));
      space.push(choice(`agents.${agent}.prompt`, weight, prompts));
    }
  }
  if (config.search.method !== "none") {
    space.push(amount("search.rounds", 4, [0, 1, 3, 6]), amount("search.bootstrap", 1, [1, 2, 4]));
    space.push(amount("search.neighbours", 0.5, [1, 2]));
  }
  if (config.search.method === "intention") {
    space.push(amount("search.kick_probability", 0.5, [0.1, 0.25, 0.5]));
    space.push(amount("search.tabu_similarity", 0.5, [0.55, 0.7, 0.8]));
  }
  return space.filter(({ options }) => options.length > 1);
}

function parameter(tunable: Tunable, key: string, weight: number, ordered: boolean, values: Value[]): Parameter {
  const settings = values.map((value) => ({ [key]: value }));
  return { name: key, weight, ordered, options: optionsOf(tunable, settings) };
}

/** A model and its temperature or effort are one parameter, since the model decides which values can be sent. */
function modelParameter(tunable: Tunable, agent: Agent, weight: number): Parameter {
  const { config, defaultModel, written } = tunable;
  const current = config.agents[agent];
  const inForce = current.model ?? config.model ?? defaultModel;
  // An agent's tuned model would override the one that maintainers chose for all agents.
  const models = tunable.models.filter(({ name }) => name === inForce || !isWritten(written, "model"));
  const settings = models.flatMap((model) =>
    samplings(model).map(({ temperature, reasoning_effort }) => ({
      [`agents.${agent}.model`]: model.name === inForce ? current.model : model.name,
      [`agents.${agent}.temperature`]: temperature,
      [`agents.${agent}.reasoning_effort`]: reasoning_effort,
    })),
  );
  return { name: `agents.${agent}.model`, weight, ordered: false, options: optionsOf(tunable, [{}, ...settings]) };
}

type Sampling = Pick<AgentSettings, "temperature" | "reasoning_effort">;

function samplings({ temperatures, efforts }: AllowedModel): Sampling[] {
  return [
    ...[null, ...temperatures].map((temperature) => ({ temperature, reasoning_effort: null })),
    ...efforts.map((reasoning_effort) => ({ temperature: null, reasoning_effort })),
  ];
}

/** Each distinct change that these settings would make, less those that touch what maintainers wrote. */
function optionsOf({ config, written }: Tunable, settings: Configuration[]): Configuration[] {
  const changes = settings
    .map((each) => Object.entries(each).filter(([key, value]) => value !== valueAt(config, key)))
    .filter((entries) => !entries.some(([key]) => isWritten(written, key)));
  return [...new Map(changes.map((entries) => [JSON.stringify(entries), Object.fromEntries(entries)])).values()];
}
