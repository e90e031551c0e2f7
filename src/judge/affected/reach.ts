import { posix } from "node:path";
import { eachPaced } from "../../core/pace.js";
import { type FileChange, isRegularFile } from "../../core/ports/repository.js";
import { ANYTHING, type Link } from "../../ecosystems/imports/language.js";
import { languageOf } from "../../ecosystems/imports/languages.js";
import { foldersAbove } from "../../ecosystems/imports/path-index.js";
import { isSnapshotFile, isTestFile } from "../../ecosystems/test-files.js";
import { isFixture, roleOf, scopeOf } from "./file-roles.js";
import type { Graph } from "./graph.js";

type Change = Pick<FileChange, "path" | "mode">;

/** The tests that cannot be ruled out. */
export async function testsReaching(graph: Graph, changes: Change[]): Promise<string[]> {
  const starts = new Set<Link>();
  const scopes = new Set<string>();
  await eachPaced(changes, (change) => {
    const { links, scope } = effectOf(graph, change);
    for (const link of [change.path, ...links]) starts.add(link);
    if (scope !== null) scopes.add(scope);
  });
  const readers = await readersOf(graph, changes);
  const reached = distancesFrom(graph, [
    ...starts,
    ...readers,
    ...[...scopes].flatMap((scope) => graph.index.under(scope)),
  ]);
  const governed = new Set([...graph.preloaded].flatMap(([path, folders]) => (reached.has(path) ? folders : [])));
  return graph.tests.filter((test) => reached.has(test) || foldersAbove(test).some((folder) => governed.has(folder)));
}

/** What a change touches besides the files that import or name it. `scope` is a folder that it touches all of. */
function effectOf(graph: Graph, { path, mode }: Change): { links: Link[]; scope: string | null } {
  const { index, users, scans } = graph;
  const role = roleOf(path);
  if (!isRegularFile({ mode })) return { links: [ANYTHING], scope: "." };
  if (role === "prose") return { links: [], scope: null };
  const project = scopeOf(path, index);
  const outside = languageOf(path)?.loadedFromOutside;
  const isLoadedFromOutside = outside?.sign.test(scans.get(posix.join(project, outside.manifest))?.text ?? "");
  if (role === "foreign" || isLoadedFromOutside) return { links: [ANYTHING], scope: "." };
  if (role === "settings") return { links: [ANYTHING], scope: project };
  if (role === "code") {
    // Declarations and fixtures are used without being imported.
    const isLoose = (/\.d\.[cm]?ts$/.test(path) || isFixture(path)) && !users.has(path);
    return { links: [ANYTHING], scope: isLoose ? project : null };
  }
  const owners = isSnapshotFile(path) ? index.endingWith(posix.parse(path).name) : [];
  // Data that no code names is found by a tool's convention or by a computed name, and so may matter to any test.
  return { links: [ANYTHING, ...owners], scope: owners.length > 0 || users.has(path) ? null : project };
}

/** The files that may read a changed file under a name that they put together. */
async function readersOf({ readers, scans, users }: Graph, changes: Change[]): Promise<string[]> {
  const hasData = changes.some(({ path }) => roleOf(path) === "data" || roleOf(path) === "settings" || isFixture(path));
  const clues = { prose: new Set<string>(), other: new Set<string>() };
  for (const { path } of changes) {
    const { dir, ext, name } = posix.parse(path);
    for (const clue of [...dir.split("/"), ext, name]) clues[roleOf(path) === "prose" ? "prose" : "other"].add(clue);
  }
  const found = hasData ? [...readers] : [];
  const unbounded = (users.get(ANYTHING) ?? []).filter((link) => typeof link === "string");
  await eachPaced(new Set([...readers, ...unbounded]), (path) => {
    // A library that handles Markdown is not reading its own manual, but a test that speaks of it may be.
    const isClue = (part: string): boolean => clues.other.has(part) || (clues.prose.has(part) && isTestFile(path));
    if (scans.get(path)?.quoted.some((word) => openEndsOf(word).some(isClue))) found.push(path);
  });
  return found;
}

/** What a word says of the paths that it may be a part of: `src/*.js` gives src and .js, and `src/a.js` nothing. */
function openEndsOf(word: string): string[] {
  const parts = word.split("/").filter((part) => !/^\.*$/.test(part));
  const last = parts.at(-1) ?? "";
  if (/^[^*.][^*]*\.\w+$/.test(last)) return [];
  const extension = /^(?:.*\*)?[^*]*(\.\w+)$/.exec(last)?.[1];
  const folder = parts.findLast((part) => !part.includes("*") && !part.startsWith("."));
  return [folder ?? extension ?? []].flat();
}

/** How many imports lie between each file and the nearest of `starts`. A group is not a step of its own. */
export function distancesFrom({ users }: Graph, starts: Link[]): Map<Link, number> {
  const distances = new Map<Link, number>(starts.map((start) => [start, 0]));
  const visit = (link: Link, distance: number): void => {
    for (const user of users.get(link) ?? []) {
      if (distances.has(user)) continue;
      distances.set(user, distance + 1);
      if (typeof user === "object") visit(user, distance);
    }
  };
  // A Map's iteration takes in what is added on the way, which makes this a breadth-first search.
  for (const [link, distance] of distances) if (typeof link !== "object") visit(link, distance);
  return distances;
}
