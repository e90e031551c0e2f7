import { posix } from "node:path";
import { fromEach } from "./ecosystems.js";
import type { ManifestFormat } from "./knowledge.js";

const ALL = fromEach(({ packaging }) => packaging);

/** Where each package manager gets packages, and itself, when nothing says otherwise. */
export const PUBLIC_REGISTRIES = [...ALL.flatMap(({ registries }) => registries), "deb.debian.org"];

/** What the commands that `onlyInstalls` knows read at a project's root. */
export const INSTALLED_FROM = ALL.flatMap(({ installsFrom = [] }) => installsFrom);

export const OFFLINE_VARIABLES = ALL.flatMap(({ offlineVariables = {} }) => Object.entries(offlineVariables));

/** What a person's shell needs first, to find the programs that these commands start. */
export function pathLinesFor(commands: string[]): string[] {
  return ALL.flatMap(({ programs }) =>
    programs?.startedBy.test(commands.join("\n")) ? `export PATH="${programs.folder}:$PATH"` : [],
  );
}

/** What must run before this command installs a patch's dependencies. */
export function stepsBeforeResolving(command: string): string[] {
  return ALL.flatMap(({ beforeResolving }) => beforeResolving?.(command) ?? []);
}

export function isMirrorVariable(name: string): boolean {
  return ALL.some(({ mirrorVariables }) => mirrorVariables?.test(name));
}

/** Whether the file can name another registry. */
export function isRegistrySettings(path: string): boolean {
  return ALL.some(({ registrySettings }) => registrySettings?.test(path));
}

/** Whether the command's result depends on manifests and lockfiles alone. */
export function onlyInstalls(command: string): boolean {
  const bare = command.replace(/( --[\w-]+)+$/, "");
  return ALL.some(({ installs }) => installs?.test(bare));
}

/** Null for a manifest that cannot be read without running it, such as setup.py. */
export function formatOf(path: string): ManifestFormat | null {
  return ALL.flatMap(({ formats }) => formats).find(([name]) => name.test(posix.basename(path)))?.[1] ?? null;
}

/** A lockfile's text without what only looks like an address. */
export function withoutRegistryAliases(text: string): string {
  return ALL.reduce((rest, { registryAlias }) => (registryAlias ? rest.replaceAll(registryAlias, "") : rest), text);
}
