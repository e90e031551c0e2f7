import { posix } from "node:path";
import type { LeftOut } from "../../core/left-out.js";
import { SUBMODULE_MODE } from "../../core/ports/repository.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Patch, Reproduction } from "../../core/report.js";
import { isCache, isDropping, isInstalled, isLockfile, looksLikeOutput } from "../../ecosystems/leftovers.js";
import type { Baselines } from "../../judge/baseline.js";
import { openPatched, treeOf } from "../../judge/trees.js";
import { entries, printedBy, type Touched } from "../../judge/work-tree.js";
import type { JudgingContext } from "../loop/context.js";
import { type Capture, type CaptureContext, capture } from "./capture.js";
import { markTime, type Written, writtenFiles } from "./written.js";

/** More files than this in one untracked folder are named as one. */
const MOST_NAMED = 3;
const FEW_FILES = 20;

/** A sandbox for an agent whose work `captureWork` will take. */
export async function openForWork(context: JudgingContext, patch: Patch, as?: "changes" | "commit"): Promise<Sandbox> {
  const sandbox = await openPatched(context, patch, as);
  try {
    await markTime(sandbox);
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

/** The paths that tests are known to write, without waiting for the base's suite if it is still running. */
export async function leftoversSoFar(baselines: Baselines, reproduction: Reproduction | null): Promise<Set<string>> {
  return (await baselines.hasSuite()) ? baselines.leftoversWith(reproduction) : new Set(reproduction?.leftovers);
}

/**
 * All that an agent changed, less the new files that tests and tools leave behind, and with a list of whatever could
 * not be taken. What it `meant` is taken even if git ignores it.
 */
export async function captureWork(
  context: CaptureContext,
  sandbox: Sandbox,
  { meant, baselines, reproduction }: { meant: string[]; baselines: Baselines; reproduction: Reproduction | null },
): Promise<Capture> {
  // Before the formatters run, since they may write caches.
  const written = await writtenFiles(sandbox);
  // The tests' output can be taken out later, unless there is so much that it would pass the patch's limits.
  const mustKnow = written.files.filter((path) => !isCache(path)).length > FEW_FILES;
  const leftovers = await (mustKnow ? baselines.leftoversWith(reproduction) : leftoversSoFar(baselines, reproduction));
  return captureLess(context, sandbox, { meant, written, leftovers });
}

async function captureLess(
  context: CaptureContext,
  sandbox: Sandbox,
  { meant, written, leftovers }: { meant: string[]; written: Written; leftovers: Set<string> },
): Promise<Capture> {
  const files = await context.repository.listFiles(context.base);
  const folders = new Set(files.map(({ path }) => posix.dirname(path)));
  // A project may well have a package called `coverage`.
  const isLitter = (path: string): boolean =>
    isDropping(path) && !(folders.has(posix.dirname(path)) && !isDropping(posix.basename(path)));
  const seen = new Set<string>();
  const aside = new Set<string>();
  const captureWith = (wanted: string[]): Promise<Capture> => {
    const take = ({ path, isNew }: Touched): boolean => {
      seen.add(path);
      const isTaken = wanted.includes(path) || !(isNew && (leftovers.has(path) || isLitter(path)));
      if (isTaken) aside.delete(path);
      else aside.add(path);
      return isTaken;
    };
    return capture(context, sandbox, { take, evenIfIgnored: wanted });
  };

  const first = await captureWith(meant);
  if (first.kind === "refused") return first;
  const mayBeNeeded = [...aside].filter(
    (path) => !(leftovers.has(path) || isCache(path) || isInstalled(path) || isLockfile(path)),
  );
  const needed = namedIn(first.patch, mayBeNeeded);
  const captured = needed.length > 0 ? await captureWith([...meant, ...needed]) : first;
  if (captured.kind === "refused") return captured;

  const submodules = files.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path);
  const taken = await context.repository.listFiles(await treeOf(context, captured.patch));
  const known = new Set([...seen, ...taken.map(({ path }) => path)]);
  const unseen = [...written.files, ...(await deletedIn(sandbox, submodules))].filter((path) => !known.has(path));
  const untaken = [...aside, ...unseen]
    .filter((path) => !isCache(path))
    .map((path): LeftOut => {
      const isUnder = (folder: string): boolean => path.startsWith(`${folder}/`);
      if (submodules.some(isUnder)) return { path, why: "submodule" };
      if (isInstalled(path)) return { path, why: "installed" };
      const nested = written.repositories.find(isUnder);
      if (nested) return { path: `${nested}/`, why: "nested" };
      return { path, why: aside.has(path) || isLockfile(path) || looksLikeOutput(path) ? "scratch" : "ignored" };
    });
  return { ...captured, leftOut: [...captured.leftOut, ...byFolder(untaken, folders)] };
}

/** Those of these files whose names are in the lines that the patch adds. */
function namedIn(patch: Patch, paths: string[]): string[] {
  const diff = Buffer.from(patch, "base64").toString();
  const sections = diff.split(/^diff --git /m).filter((section) => !/^\S*\.\w*ignore /.test(section));
  const added = sections.flatMap((section) => section.match(/^\+(?!\+\+ ).*/gm) ?? []);
  const words = new Set(added.flatMap((line) => line.slice(1).split(/[\s"'`/\\,;:()[\]{}<>=]+/)));
  return paths.filter((path) => words.has(posix.basename(path)));
}

async function deletedIn(sandbox: Sandbox, submodules: string[]): Promise<string[]> {
  if (submodules.length === 0) return [];
  const script = `while IFS= read -r -d '' folder; do
    [ -e "$folder/.git" ] || continue
    git -C "./$folder" ls-files -z --deleted | xargs -0 -r -I{} printf '%s/%s\\0' "$folder" {} || true
  done < "$paths"`;
  return entries(await printedBy(sandbox, script, submodules));
}

/** Names an untracked folder in place of its many files, and each path once. */
function byFolder(leftOut: LeftOut[], tracked: Set<string>): LeftOut[] {
  const withParents = new Set(tracked);
  for (const folder of withParents) withParents.add(posix.dirname(folder));
  const groups = new Map<string, LeftOut[]>();
  for (const each of leftOut) {
    let folder = each.path;
    while (each.why !== "nested" && !withParents.has(posix.dirname(folder)) && folder.includes("/"))
      folder = posix.dirname(folder);
    const group = groups.get(folder) ?? [];
    groups.set(folder, group);
    if (each.why !== "nested" || group.length === 0) group.push(each);
  }
  return [...groups].flatMap(([folder, group]) => {
    const why = group[0]?.why ?? "scratch";
    return group.length > MOST_NAMED ? [{ path: `${folder}/`, why }] : group;
  });
}
