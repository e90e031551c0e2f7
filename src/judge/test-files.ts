import { posix } from "node:path";
import type { TestCase } from "../core/test-run.js";
import { isManifest } from "../ecosystems/project-files.js";
import { hasTestName, isRunnerSettings, isSnapshotFile, isTestFile } from "../ecosystems/test-files.js";
import { isCode, referrersOf } from "./references.js";
import type { Testbed } from "./testbed.js";

/** Code that may use a test's helper without making it part of the product. */
const AUXILIARY =
  /(^|\/)(bench(es|marks?)?|scripts?|examples?|docs?|mocks?|test[-_]?(utils?|helpers?|support))[/.]|\.(config|stories|bench)\./;
const HELPER =
  /(^|[/_.-])(helpers?|utils?|support|common|setup|mocks?|stubs?|fixtures?|asserts?|(test)?data)([/_.-]|$)|__\w+__\//;

/**
 * Which of these paths belong to the tests, so that changing them mends nothing. Names only raise the question. A file
 * is source if the product's code imports it, or if it lies deep among the sources in a folder that is merely called
 * `test`. `cases` are those that a runner reported, on the base or on the tree; there may be none.
 */
export async function testFilesAmong(
  { repository, base }: Pick<Testbed, "repository" | "base">,
  tree: string,
  paths: string[],
  cases: Pick<TestCase, "id" | "file">[],
): Promise<Set<string>> {
  const reported = new Set(cases.map(({ file }) => file));
  // Source holds cases too, as doctests and inline tests, so the runner's word counts only beside the file's name.
  const suspects = paths.filter((path) => isTestFile(path) || (reported.has(path) && /(test|spec)[^/]*$/i.test(path)));
  const doubtful = suspects.filter((path) => !isSnapshotFile(path) && !isRunnerSettings(path) && !reported.has(path));
  if (doubtful.length === 0) return new Set(suspects);

  const before = (await repository.listFiles(base)).map(({ path }) => path);
  const after = (await repository.listFiles(tree)).map(({ path }) => path);
  const tests = after.filter((path) => reported.has(path) || hasTestName(path));
  const isMisfiled = (path: string): boolean => isAmongSources(path, after, tests);
  // A patch cannot turn an old test's helper into source by importing it.
  const old = new Set(before);
  const used = new Set([
    ...(await usedByProduct(base, before, doubtful)),
    ...(await usedByProduct(
      tree,
      after,
      doubtful.filter((path) => !old.has(path) && !hasTestName(path)),
    )),
  ]);
  return new Set(suspects.filter((path) => !doubtful.includes(path) || !(used.has(path) || isMisfiled(path))));

  async function usedByProduct(version: string, files: string[], wanted: string[]): Promise<string[]> {
    const present = new Set(files);
    const pending = wanted.filter((path) => present.has(path) && !path.endsWith("_test.go"));
    const isRead = (path: string): boolean =>
      isCode(path) && !AUXILIARY.test(path) && !isRunnerSettings(path) && !reported.has(path);
    const referrers = new Map<string, string[]>();
    const isProduct = (path: string): boolean => !isTestFile(path) || isMisfiled(path);
    // Follows imports upwards, through other files that only look like tests.
    for (let next = pending; next.length > 0; ) {
      for (const entry of await referrersOf(repository, version, next, isRead)) referrers.set(...entry);
      next = [...new Set([...referrers.values()].flat())].filter(
        (path) => !referrers.has(path) && !hasTestName(path) && !isProduct(path),
      );
    }
    return pending.filter((path) => {
      const reached = new Set(referrers.get(path));
      for (const each of reached) for (const above of referrers.get(each) ?? []) reached.add(above);
      return [...reached].some(isProduct);
    });
  }
}

/** Whether only a folder such as `src/commands/test` makes it look like a test, and that folder is no home of tests. */
function isAmongSources(path: string, files: string[], tests: string[]): boolean {
  const [, parent, name, inner] = /^(.+?)\/(tests?)\/(.+)$/.exec(path) ?? [];
  if (!parent || !inner || !isCode(path) || hasTestName(path) || HELPER.test(inner) || isTestFile(`${parent}/-`))
    return false;
  const isProject = (folder: string): boolean =>
    folder === "." || files.some((file) => posix.dirname(file) === folder && isManifest(file));
  if (isProject(parent) || posix.basename(parent) === "src") return false;
  const neighbours = tests.filter((test) => test.startsWith(`${parent}/${name}/`));
  // `run.js` beside `run.test.js` is what that test is about.
  const stem = posix.parse(path).name;
  return neighbours.length === 0 || neighbours.some((test) => posix.basename(test).split(/[._]/).includes(stem));
}
