import { posix } from "node:path";
import { isRegularFile, type Repository } from "../core/ports/repository.js";
import { textOf } from "../core/text.js";
import { languageOf } from "../ecosystems/imports/languages.js";

const LARGEST_READ_FILE = 512 * 1024;
const QUOTED_PATH = /["'`]([^\s"'`]{1,300})["'`]/g;

const withoutEnding = (path: string): string => path.replace(/\.\w+$/, "");
/** The path by which a file is imported: its folder's, for a file that stands for the folder. */
const moduleOf = (path: string): string => withoutEnding(path).replace(/\/(index|__init__|mod)$/, "");

/** Whether `text`, in the file at `from`, imports `target` or quotes its path. */
export function refersTo(from: string, text: string, target: string): boolean {
  const folder = posix.dirname(from);
  const module = moduleOf(target);
  const quoted = [...text.matchAll(QUOTED_PATH)].map(([, path = ""]) => path);
  const isTarget = (path: string): boolean => {
    if (posix.normalize(path) === target || posix.join(folder, path) === target) return true;
    if (target.endsWith(".go")) return from.endsWith(".go") && path.endsWith(`/${posix.dirname(target)}`);
    if (!/\.([cm]?[jt]sx?|json)$/.test(target)) return false;
    // Scripts leave out an ending, or give the one that the file has once it is compiled.
    const imported = moduleOf(`${path.replace(/\.[cm]?jsx?$/, "")}.js`);
    if (path.startsWith(".")) return posix.join(folder, imported) === module;
    return /^[@~#]\//.test(path) && `/${module}`.endsWith(imported.slice(1));
  };
  if (quoted.some(isTarget)) return true;
  const language = languageOf(from);
  return language === languageOf(target) && language?.importsByName?.(from, text, module) === true;
}

/** For each target, the files of the tree that refer to it. Only files that pass `isRead` are looked at. */
export async function referrersOf(
  repository: Repository,
  tree: string,
  targets: string[],
  isRead: (path: string) => boolean,
): Promise<Map<string, string[]>> {
  const found = new Map(targets.map((target): [string, string[]] => [target, []]));
  if (targets.length === 0) return found;
  const files = (await repository.listFiles(tree)).filter(
    (file) => isRegularFile(file) && file.bytes <= LARGEST_READ_FILE && isRead(file.path),
  );
  const words = targets.map((path) => posix.basename(path.endsWith(".go") ? posix.dirname(path) : moduleOf(path)));
  let index = 0;
  for await (const { content } of repository.readBlobs(files.map(({ id }) => id))) {
    const from = files[index++]?.path ?? "";
    const text = textOf(content);
    for (const [at, target] of targets.entries()) {
      if (from !== target && text.includes(words[at] ?? "") && refersTo(from, text, target))
        found.get(target)?.push(from);
    }
  }
  return found;
}

/** A file of program text, as opposed to prose, data or settings. */
export function isCode(path: string): boolean {
  return /\.([cm]?[jt]sx?|vue|svelte|astro|py|go|rs|java|kt|scala|rb|php|cs|c|cc|cpp|h|hpp|sh)$/.test(path);
}
