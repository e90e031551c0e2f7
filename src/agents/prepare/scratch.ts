import { posix } from "node:path";
import type { FileChange } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";
import { type Surroundings, scratchness } from "../../ecosystems/leftovers.js";
import { isManifest } from "../../ecosystems/project-files.js";
import { hasTestName } from "../../ecosystems/test-files.js";
import { isCode, referrersOf, refersTo } from "../../judge/references.js";
import type { Testbed } from "../../judge/testbed.js";

export interface Scratch {
  plainly: string[];
  perhaps: string[];
}

type Source = Pick<Testbed, "repository" | "base" | "syntax">;

const PACKAGING = /(^|\/)(MANIFEST\.in|Makefile|Dockerfile)$/;
const IMPORTING_LINE = /\b(import|from|require|include|mod|use|source|load|extends)\b|["'][\w.]+:\w+["']/;
/** Languages in which files of one folder see each other without an import. */
const SHARED_SCOPE = /\.(go|java|kt|scala|cs|swift)$/;

/** The new files that look like scratch, and that nothing shows a need for. */
export async function scratchIn(source: Source, tree: string, issueText: string): Promise<Scratch> {
  const { repository, base } = source;
  const changes = await repository.changes(base, tree);
  if (changes.every(({ status }) => status !== "added")) return { plainly: [], perhaps: [] };
  const files = (await repository.listFiles(base)).map(({ path }) => path);
  const around: Surroundings = { hasFolder: (folder) => files.some((path) => path.startsWith(folder)), issueText };
  const suspects = changes.filter((change) => scratchness(change, around) !== "no").map(({ path }) => path);
  if (suspects.length === 0) return { plainly: [], perhaps: [] };

  const needed = await neededByOldCode(source, tree, suspects, files);
  // A file that is kept may need others in turn.
  const kept = changes.filter(({ path }) => needed.has(path) || !suspects.includes(path));
  for (const user of kept) {
    const isUsed = await usesOf(source, tree, user);
    for (const change of changes.filter(({ path }) => suspects.includes(path) && !needed.has(path))) {
      if (!(await isUsed(change.path))) continue;
      needed.add(change.path);
      kept.push(change);
    }
  }
  const judged = (how: string): string[] =>
    changes.filter((each) => !needed.has(each.path) && scratchness(each, around) === how).map(({ path }) => path);
  return { plainly: judged("plainly"), perhaps: judged("perhaps") };
}

/** Files that the repository's code or manifests already name, and Go files that join a package by lying in it. */
async function neededByOldCode(
  { repository }: Source,
  tree: string,
  suspects: string[],
  oldFiles: string[],
): Promise<Set<string>> {
  const old = new Set(oldFiles);
  const isRead = (path: string): boolean =>
    old.has(path) && !hasTestName(path) && (isCode(path) || isManifest(path) || PACKAGING.test(path));
  // Code that names a log or a database is as likely to write it.
  const readable = suspects.filter((path) => !/\.(log|out|dump|db|sqlite3?|rdb)$/.test(path));
  const referrers = await referrersOf(repository, tree, readable, isRead);
  const needed = new Set(readable.filter((path) => referrers.get(path)?.length));
  for (const path of suspects.filter((each) => /^(?!repro|scratch)[^/]*(?<!_test)\.go$/.test(each))) {
    const isProgram = /^func main\(/m.test(textOf(await repository.readFile(tree, path)));
    if (!isProgram && oldFiles.some((each) => /^[^/]*\.go$/.test(each))) needed.add(path);
  }
  return needed;
}

/** Gives a function that says whether this part of the patch imports, names or loads a file. */
async function usesOf(
  { repository, base, syntax }: Source,
  tree: string,
  { path: user, lines, mode }: FileChange,
): Promise<(path: string) => Promise<boolean>> {
  // A list of files to ignore names the very ones that are not needed.
  const text = lines && !/\.\w*ignore$/.test(user) ? textOf(await repository.readFile(tree, user)) : "";
  const oldLines = new Set(textOf(await repository.readFile(base, user)).split("\n"));
  const newLines = text.split("\n").filter((line) => !oldLines.has(line));
  const added = newLines.join("\n");
  const importing = newLines.filter((line) => IMPORTING_LINE.test(line)).join("\n");
  const quoted = [...added.matchAll(/["'`]([^\s"'`]+)["'`]/g)].map(([, word = ""]) => word);

  return async (path) => {
    const { base: file, name, dir } = posix.parse(path);
    if (mode === "120000") return `${path}/`.startsWith(`${posix.join(posix.dirname(user), text)}/`);
    if (hasWord(added, file) || refersTo(user, added, path) || quoted.includes(name)) return true;
    if (isCode(path) && hasWord(importing, name)) return true;
    // A whole folder is loaded by its name, or by a pattern or a template that begins with it.
    const named = quoted.map((word) => word.replace(/^.*?\}\/|\/?[^/]*[*${%].*|\/$/g, "").replace(/^(\.\.?\/)+/, ""));
    if (named.some((folder) => !/^(src|lib|tests?|)$/.test(folder) && `/${dir}/`.includes(`/${folder}/`))) return true;
    if (!SHARED_SCOPE.test(path) || posix.dirname(user) !== posix.dirname(path)) return false;
    const definitions = await syntax.definitions(path, (await repository.readFile(tree, path)) ?? new Uint8Array());
    return definitions.some((each) => each.name !== "main" && hasWord(added, each.name.replace(/.*\./, "")));
  };
}

function hasWord(text: string, word: string): boolean {
  return new RegExp(`(?<![\\w-])${word.replace(/\W/g, "\\$&")}(?![\\w-])`).test(text);
}
