import { type ConfigLayer, resolveConfig } from "../../core/config/file.js";
import { type Config, configSchema } from "../../core/config/schema.js";
import { ExplainedError } from "../../core/errors.js";
import type { TunedInForce, TuningStore } from "../../core/ports/tuning-store.js";
import type { TunedValues, TunedVersion } from "../../core/tuned-values.js";
import { isWritten, layerOf } from "../../search/tuning/configuration.js";

export interface Settings {
  config: Config;
  /** Absent when no tuned value is in force. */
  tuned?: TunedInForce;
}

export const UNTUNED: TunedVersion = {
  version: 0,
  at: 0,
  trialled: {},
  writtenModels: {},
  limits: {},
  evidenceFrom: 0,
  previous: 0,
  because: "",
};

export async function currentVersion(store: TuningStore, repository: string): Promise<TunedVersion> {
  return (await store.versions(repository)).at(-1) ?? UNTUNED;
}

/** The effective settings: the defaults, then the tuned values, then what maintainers wrote. */
export function settingsOf(
  { version, trialled, limits, writtenModels }: TunedVersion,
  written: ConfigLayer[],
): Settings {
  const now = modelsIn(written);
  // A maintainer's new choice of model overrules the tuned one, and the temperature and effort that went with it.
  const isStale = (key: string): boolean => {
    const agent = /^agents\.(\w+)\.(model|temperature|reasoning_effort)$/.exec(key)?.[1];
    return agent !== undefined && now[agent] !== (writtenModels[agent] ?? null);
  };
  const kept = Object.entries({ ...trialled, ...limits }).filter(
    // A later release may have dropped a key, or narrowed its range.
    ([key, value]) =>
      !isWritten(written, key) && !isStale(key) && configSchema.safeParse(layerOf({ [key]: value })).success,
  );
  const values = Object.fromEntries(kept);
  return { config: resolveConfig(layerOf(values), ...written), ...(kept.length > 0 && { tuned: { version, values } }) };
}

function modelsIn(written: ConfigLayer[]): TunedVersion["writtenModels"] {
  const { agents, model } = resolveConfig(...written);
  return Object.fromEntries(Object.entries(agents).map(([name, agent]) => [name, agent.model ?? model]));
}

/** What changes in a version when a challenger is adopted. */
export function adopting(
  current: TunedVersion,
  challenger: TunedValues,
  written: ConfigLayer[],
): Partial<TunedVersion> {
  return {
    trialled: { ...settingsOf({ ...current, limits: {} }, written).tuned?.values, ...challenger },
    limits: Object.fromEntries(Object.entries(current.limits).filter(([key]) => !(key in challenger))),
    writtenModels: modelsIn(written),
    evidenceFrom: Date.now(),
  };
}

/** Each value as `key: value`. */
export function asYamlLines(values: TunedValues): string[] {
  return Object.entries(values).map(([key, value]) => `${key}: ${value}`);
}

export function successorOf(
  current: TunedVersion,
  change: Partial<TunedVersion> & Pick<TunedVersion, "because">,
): TunedVersion {
  return { ...current, previous: current.version, ...change, version: current.version + 1, at: Date.now() };
}

/** Goes back to the values before the last change. Done again, it goes further back. */
export async function revert(store: TuningStore, repository: string): Promise<TunedVersion> {
  const versions = await store.versions(repository);
  const current = versions.at(-1) ?? UNTUNED;
  if (current.previous === 0 && Object.keys({ ...current.trialled, ...current.limits }).length === 0) {
    throw new ExplainedError(
      `${repository} has no tuned values to revert. Check the name, and that FIX_ME_DATA is the service's folder.`,
    );
  }
  const earlier = versions.find((each) => each.version === current.previous) ?? UNTUNED;
  const because = earlier.version > 0 ? `Reverted to version ${earlier.version}.` : "Reverted to no tuned values.";
  const next = successorOf(current, { ...earlier, because, evidenceFrom: Date.now() });
  await store.addVersion(repository, next);
  return next;
}
