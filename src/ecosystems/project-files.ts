import { posix } from "node:path";
import picomatch from "picomatch";
import { fromEach } from "./ecosystems.js";

function named(globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(posix.basename(path));
}

/** Whether the file describes a project, as package.json does. */
export const isManifest = named(fromEach(({ files }) => files.manifests));

/** Whether some ecosystem's tools read the file for a whole project. */
export const isToolSettings = named(
  fromEach(({ files }) => [...files.manifests, ...files.settings, ...files.lockfiles]),
);

/** Whether the file is source code of some ecosystem. */
export const isEcosystemSource: (path: string) => boolean = picomatch(
  fromEach(({ sources }) => sources),
  { dot: true },
);
