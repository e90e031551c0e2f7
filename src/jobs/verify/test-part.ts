import { textOf } from "../../core/text.js";
import { changesTestSettings } from "../../ecosystems/test-settings.js";
import { mayHoldInlineTests, overlayTests } from "../../judge/inline-tests/overlay.js";
import { testFilesAmong } from "../../judge/test-files.js";
import type { Testbed } from "../../judge/testbed.js";

/** What a change does to the tests, without the rest of it. */
export interface TestPart {
  /** The base, with the change's tests. */
  tree: string;
  /** The files that it adds or changes. Of a source among them, it has only the tests inside. */
  files: string[];
}

/** What lets a `conftest.py` decide which tests run, or how they end. */
const PYTEST_POWERS = /\bpytest_\w+|\bcollect_ignore|\bautouse\b/;

/** A runner's settings stay out of it, so that the judge tries the change without them too. */
export async function testPartOf(
  testbed: Pick<Testbed, "repository" | "base" | "syntax">,
  tree: string,
): Promise<TestPart> {
  const { repository, base } = testbed;
  const changes = await repository.changes(base, tree);
  const changed = changes.map(({ path }) => path);
  const paths: string[] = [];
  for (const path of await testFilesAmong(testbed, tree, changed, [])) {
    const [before, after] = await Promise.all([repository.readFile(base, path), repository.readFile(tree, path)]);
    if (!changesTestSettings(path, before, after) || onlyAddsFixtures(path, textOf(before), textOf(after)))
      paths.push(path);
  }
  const sources = changed.filter(mayHoldInlineTests);
  const part = await overlayTests(testbed, base, { from: base, to: tree }, [...paths, ...sources]);
  const taken = await repository.changes(base, part);
  return { tree: part, files: taken.filter(({ status }) => status !== "deleted").map(({ path }) => path) };
}

/** pytest keeps shared fixtures in a file of settings, and a new test may need a new one. */
function onlyAddsFixtures(path: string, before: string, after: string): boolean {
  if (!/(^|\/)conftest\.py$/.test(path)) return false;
  const [old, now] = [new Set(before.split("\n")), new Set(after.split("\n"))];
  return (
    [...old].every((line) => now.has(line)) && [...now].every((line) => old.has(line) || !PYTEST_POWERS.test(line))
  );
}
