import { posix } from "node:path";
import type { Environment } from "../../core/environment.js";
import { isRegularFile } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";
import { isDropping, looksLikeOutput } from "../../ecosystems/leftovers.js";
import { isRunnerSettings } from "../../ecosystems/test-files.js";
import { runBuild } from "../../judge/clean-room.js";
import { testFilesAmong } from "../../judge/test-files.js";
import type { Testbed } from "../../judge/testbed.js";
import { openPatched, patchOf, treeOf } from "../../judge/trees.js";
import { capture } from "./capture.js";
import { markTime, writtenFiles } from "./written.js";

type Source = Pick<Testbed, "repository" | "base" | "signal">;

/** A project's environment on the base, and with the patch's dependencies. */
interface Builder {
  before: Environment;
  after: Environment;
}

export interface Rebuilt {
  tree: string;
  /** Files that a build changes whatever the patch: they were stale on the base, or hold a time stamp. */
  drift: string[];
}

/** A guess that saves a run of the tests when it is right. Measuring finds any output that it misses. */
export async function seemsToTrackOutput({ repository, base }: Source): Promise<boolean> {
  return (await repository.listFiles(base)).some(({ path }) =>
    /(^|\/)(dist|out|generated)\/|\.(min|bundle)\.\w+$/.test(path),
  );
}

/**
 * The tree, with the tracked files that its build writes brought up to date. Output that the base's own build changes in
 * the same way has nothing to do with the patch, and stays. So do the tests, which a build must not rewrite.
 */
export async function withBuildOutput(
  source: Source,
  tree: string,
  builders: Builder[],
  frozen: string[],
): Promise<Rebuilt> {
  const rebuilt: Rebuilt = { tree, drift: [] };
  for (const builder of builders.filter(({ after }) => after.build.length > 0)) {
    const next = await rebuild(source, rebuilt.tree, builder, frozen);
    rebuilt.tree = next.tree;
    rebuilt.drift.push(...next.drift);
  }
  return rebuilt;
}

async function rebuild(source: Source, tree: string, { before, after }: Builder, frozen: string[]): Promise<Rebuilt> {
  const { repository, base } = source;
  const between = async (from: string, to: string): Promise<string[]> =>
    (await repository.changes(from, to)).map(({ path }) => path);
  const built = await build(source, after, tree);
  const changed = await between(tree, built);
  if (changed.length === 0) return { tree, drift: [] };

  const builtBase = await build(source, before, base);
  const onBase = new Map((await repository.changes(base, builtBase)).map(({ path, status }) => [path, status]));
  const differing = await between(builtBase, built);
  // A file that the base's build adds too is one that the repository does not track.
  const unrelated = changed.filter(
    (path) => onBase.has(path) && (onBase.get(path) === "added" || !differing.includes(path)),
  );
  const tests = await testFilesAmong(
    source,
    built,
    changed.filter((path) => !looksLikeOutput(path)),
    [],
  );
  const isGuarded = (path: string): boolean => frozen.includes(path) || tests.has(path) || isRunnerSettings(path);
  const related = changed.filter((path) => !unrelated.includes(path) && !isGuarded(path));
  const drifting = related.filter((path) => onBase.has(path));
  const again = drifting.length > 0 ? await build(source, after, tree) : built;
  const unsteady = (await between(built, again)).filter((path) => drifting.includes(path));

  const onlyStamped: string[] = [];
  for (const path of unsteady) {
    const [first = "", second = "", old = ""] = await Promise.all(
      [built, again, builtBase].map(async (version) => textOf(await repository.readFile(version, path))),
    );
    if (differsOnlyByChance(first, second, old)) onlyStamped.push(path);
  }
  const taken = related.filter((path) => !onlyStamped.includes(path));
  return { tree: await repository.overlay(tree, built, taken), drift: [...unrelated, ...unsteady] };
}

/** Whether `old` differs from `first` only in words where `second`, a build of the same sources, does too. */
function differsOnlyByChance(first: string, second: string, old: string): boolean {
  const [one = [], two = [], base = []] = [first, second, old].map((text) => text.match(/[\w:.+-]+|\S/g) ?? []);
  return one.length === base.length && one.every((word, at) => word === base[at] || word !== two[at]);
}

/** The tree as its build leaves it, with any new output that lies beside tracked output. A failed build changes nothing. */
async function build(source: Source, environment: Environment, tree: string): Promise<string> {
  const { repository, base, signal } = source;
  const sandbox = await openPatched({ environment, signal }, await patchOf(source, tree));
  try {
    await markTime(sandbox);
    if ((await runBuild(sandbox, environment)).some(({ passed }) => !passed)) return tree;
    const tracked = new Set((await repository.listFiles(tree)).filter(isRegularFile).map(({ path }) => path));
    const { files } = await writtenFiles(sandbox);
    const kinds = new Set(files.filter((path) => tracked.has(path)).map((path) => kindOf(posix.dirname(path), path)));
    const fresh = files.filter(
      (path) =>
        !tracked.has(path) && !isDropping(path) && foldersOf(path).some((folder) => kinds.has(kindOf(folder, path))),
    );
    const wanted = [...(await repository.changes(base, tree)).map(({ path }) => path), ...fresh];
    const captured = await capture({ repository, base, environment: { format: [] } }, sandbox, {
      take: ({ path, isNew }) => !isNew || wanted.includes(path),
      evenIfIgnored: wanted,
    });
    return captured.kind === "captured" ? treeOf(source, captured.patch) : tree;
  } finally {
    await sandbox.close();
  }
}

const kindOf = (folder: string, path: string): string => `${folder}/*${posix.extname(path)}`;

/** The file's own folder and those above it, short of the root. */
function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder.includes("/") ? [folder, ...foldersOf(folder)] : [folder];
}
