// The baseline: how version 0.1.0 ranked tests, by file names, direct imports and folders.
import { posix } from "node:path";
import { isRegularFile, type Repository } from "../../src/core/ports/repository.js";
import { textOf } from "../../src/core/text.js";
import { isRunnableTest } from "../../src/ecosystems/test-files.js";

const LARGEST_TEST_BYTES = 2 ** 20;
const WEIGHT = { changed: 1000, name: 100, import: 50, folder: 10 };

export async function rankByNames(repository: Repository, tree: string, changed: string[]): Promise<string[]> {
  const tests = (await repository.listFiles(tree)).filter(
    (entry) => isRegularFile(entry) && isRunnableTest(entry.path),
  );
  const imports = new Map<string, Set<string>>();
  const ids = tests.filter(({ bytes }) => bytes <= LARGEST_TEST_BYTES).map(({ id }) => id);
  for await (const { id, content } of repository.readBlobs(ids)) {
    imports.set(id, importedWords(textOf(content)));
  }
  return tests
    .map(({ path, id }) => ({
      path,
      score: Math.max(0, ...changed.map((other) => closeness(path, imports.get(id), other))),
    }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.path.localeCompare(b.path))
    .map(({ path }) => path);
}

function closeness(test: string, imported: Set<string> | undefined, changed: string): number {
  if (test === changed) return WEIGHT.changed;
  const subject = subjectOf(changed);
  const [here, there] = [foldersOf(test), foldersOf(changed)];
  const shared = here.filter((folder) => there.includes(folder)).length;
  const folderCount = Math.max(here.length, there.length);
  return (
    (subjectOf(test) === subject ? WEIGHT.name : 0) +
    (imported?.has(subject) ? WEIGHT.import : 0) +
    WEIGHT.folder * (folderCount === 0 ? 1 : shared / folderCount)
  );
}

/** What a file is about: `cart` for cart.py, cart/index.js, test_cart.py and CartTest.java. */
function subjectOf(path: string): string {
  const stem = posix.basename(path).replace(/\..*/, "");
  const name = /^(index|__init__|mod|lib|main|tests?)$/.test(stem) ? posix.basename(posix.dirname(path)) : stem;
  return plain(name.replace(/^(test[_-]|Test(?=[A-Z]))|([_-](tests?|spec)|Tests?|IT)$/g, ""));
}

/** Less the folders that only tell sources from tests. */
function foldersOf(path: string): string[] {
  const folders = path.split("/").slice(0, -1);
  return folders.filter((folder) => !/^(src|lib|main|java|tests?|testing|__tests__|spec)$/.test(folder));
}

function importedWords(source: string): Set<string> {
  const statements = source.match(
    /^\s*(import|from|use|mod)\b.*|\b(require\(|import\(|from )["'].*|^\t(\w+ )?"[\w./-]+"$/gm,
  );
  return new Set((statements?.join(" ").match(/[\w-]+/g) ?? []).map(plain));
}

function plain(word: string): string {
  return word.toLowerCase().replace(/[_-]/g, "");
}
