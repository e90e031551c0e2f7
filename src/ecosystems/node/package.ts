import { posix } from "node:path";
import { z } from "zod";
import type { Folder } from "../folder.js";

const strings = z.record(z.string(), z.string()).catch({});
const optionalText = z.string().optional().catch(undefined);
const globs = z.array(z.string().min(1));

const manifestSchema = z.object({
  name: optionalText,
  main: optionalText,
  exports: z.unknown().optional(),
  bin: z.unknown().optional(),
  packageManager: optionalText,
  // Some manifests keep comments among their scripts, as arrays.
  scripts: z.record(z.string(), z.string().catch("")).catch({}),
  dependencies: strings,
  devDependencies: strings,
  optionalDependencies: strings,
  peerDependencies: strings,
  engines: strings,
  volta: strings,
  jest: z.unknown().optional(),
  prettier: z.unknown().optional(),
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
});

export interface Package extends z.infer<typeof manifestSchema> {
  /** From the project's folder. */
  path: string;
}

export async function readPackage(folder: Folder, path: string): Promise<Package> {
  return { ...(await folder.parse(posix.join(path, "package.json"), "json", manifestSchema)), path };
}

/** The workspace's packages, without its root. */
export async function readMembers(folder: Folder, root: Package): Promise<Package[]> {
  const pnpm = await folder.parse("pnpm-workspace.yaml", "yaml", z.object({ packages: globs.catch([]) }));
  const patterns = [...root.workspaces, ...pnpm.packages];
  const included = patterns.filter((glob) => !glob.startsWith("!")).map((glob) => posix.join(glob, "package.json"));
  const excluded = patterns.filter((glob) => glob.startsWith("!")).map((glob) => posix.join(glob.slice(1), "**"));
  const members: Package[] = [];
  for (const path of folder.matching(included, [...excluded, "package.json"])) {
    members.push(await readPackage(folder, posix.dirname(path)));
  }
  return members;
}

export function dependenciesOf(pkg: Package): string[] {
  return Object.keys({
    ...pkg.dependencies,
    ...pkg.devDependencies,
    ...pkg.optionalDependencies,
    ...pkg.peerDependencies,
  });
}

/** The files that importing or running the package loads. */
export function entryPointsOf(pkg: Package): string[] {
  const leaves = (value: unknown): string[] => {
    if (typeof value === "string") return [posix.normalize(value)];
    return typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [];
  };
  return leaves([pkg.main, pkg.exports, pkg.bin]);
}
