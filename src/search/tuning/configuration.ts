import type { ConfigLayer } from "../../core/config/file.js";

export type Value = string | number | null;

/**
 * Changes to the settings in force, by dotted key: `{ "agents.fixer.steps": 45 }`. The incumbent changes nothing.
 * Successive adoptions stack by spreading: `{ ...tuned, ...challenger }`.
 */
export type Configuration = Readonly<Record<string, Value>>;

export const INCUMBENT: Configuration = {};

/** The same changes in the file's own shape, for `resolveConfig`. */
export function layerOf(configuration: Configuration): ConfigLayer {
  const layer: ConfigLayer = {};
  for (const [key, value] of Object.entries(configuration)) {
    const sections = key.split(".");
    const name = sections.pop() as string;
    sections.reduce(sectionOf, layer)[name] = value;
  }
  return layer;
}

function sectionOf(layer: ConfigLayer, name: string): ConfigLayer {
  layer[name] ??= {};
  return layer[name] as ConfigLayer;
}

/** What a layer or a whole `Config` holds at a dotted key; undefined when it says nothing. */
export function valueAt(layer: ConfigLayer, key: string): unknown {
  return key.split(".").reduce<unknown>((section, name) => (section as ConfigLayer | undefined)?.[name], layer);
}

export function isWritten(files: ConfigLayer[], key: string): boolean {
  return files.some((file) => valueAt(file, key) !== undefined);
}
