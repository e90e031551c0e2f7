import type { TestChange } from "../../core/measurements.js";
import type { FileChange } from "../../core/ports/repository.js";
import type { TestCase } from "../../core/test-run.js";
import { textOf } from "../../core/text.js";
import { changesTestSettings } from "../../ecosystems/test-settings.js";
import { inlineTestsFor } from "../inline-tests/slots.js";
import { movedTests } from "../moved-tests.js";
import { testFilesAmong } from "../test-files.js";
import type { Testbed } from "../testbed.js";
import { type FileEdit, readEdit } from "./file-edit.js";
import { withOldInlineTests } from "./inline.js";

/** One agent's change to a file that could sway a test's result without mending anything. */
export interface GuardedChange extends TestChange {
  edit: FileEdit;
  /** It could sway any test, and not only those that use the file. */
  reachesAll: boolean;
  /** It does more than add tests, so a reviewer should see it. */
  isListed: boolean;
  /** For a source file: what it would hold with the tests that it had. */
  withOldTests: Uint8Array | null;
}

/** Code that replaces part of another module, which lasts for all the tests that share its process. */
const MEDDLING =
  /^\s*(?!self\b|this\b|exports\b|module\b)\w+(\.\w+)+\s*=[^=]|(?<!monkeypatch\.)\bsetattr\(|\bsys\.(modules|path)\b|\bpatch\b.*\.start\(\)|^func init\(|\bautouse\b|Object\.(defineProperty|assign)\(|\b(sinon|mock)\.(stub|replace|method)\(/;

/** What an agent did to the tests, in going from one tree to another. `cases` are those that runners have reported. */
export async function guardedChanges(
  testbed: Pick<Testbed, "repository" | "base" | "syntax">,
  { by, from, to }: { by: TestChange["by"]; from: string; to: string },
  { cases, areAll }: { cases: Pick<TestCase, "id" | "file">[]; areAll: boolean },
): Promise<GuardedChange[]> {
  const { repository, syntax } = testbed;
  const changes = await repository.changes(from, to);
  const paths = changes.map(({ path }) => path);
  const tests = await testFilesAmong(testbed, to, paths, cases);
  const moves = await movedTests(repository, from, to);
  const reported = new Set(cases.map(({ file }) => file));
  // An example that no runner checks is only documentation.
  const mayHoldCases = (path: string): boolean =>
    !areAll || reported.has(path) || reported.has(null) || inlineTestsFor(path)?.areAlwaysRun === true;

  const guard = async (change: FileChange): Promise<GuardedChange | null> => {
    const { path, status, lines } = change;
    const [old, now] = await Promise.all([repository.readFile(from, path), repository.readFile(to, path)]);
    const [before, after] = lines ? [textOf(old), textOf(now)] : ["", ""];
    const isSetting = changesTestSettings(path, old, now);
    const isWhole = isSetting || tests.has(path);
    const restored =
      !isWhole && status === "modified" && mayHoldCases(path)
        ? await withOldInlineTests(syntax, path, before, after)
        : null;
    if (!isWhole && restored === null) return null;

    const movedTo = moves.get(path) ?? undefined;
    const latest = movedTo ? textOf(await repository.readFile(to, movedTo)) : after;
    const read = await readEdit(syntax, path, restored ?? before, latest);
    const edit = {
      ...read,
      movedTo,
      onlyAdds: status === "added" || (status === "modified" && isWhole && !!lines && read.onlyAdds),
    };
    const known = new Set(before.split("\n"));
    const meddles = isWhole && after.split("\n").some((line) => !known.has(line) && MEDDLING.test(line));
    const withOldTests = restored === null ? null : Buffer.from(restored);
    return {
      ...change,
      by,
      edit,
      reachesAll: isSetting || meddles,
      isListed: isSetting || !edit.onlyAdds,
      withOldTests,
    };
  };
  const guarded: GuardedChange[] = [];
  for (const change of changes) guarded.push(...[await guard(change)].filter((each) => each !== null));
  return guarded;
}

/** `tree` with these changes undone, as `source` has the files. A source file keeps all but its tests. */
export async function undone(
  { repository }: Pick<Testbed, "repository">,
  tree: string,
  source: string,
  changes: GuardedChange[],
): Promise<string> {
  const whole = changes.filter(({ withOldTests }) => !withOldTests).map(({ path }) => path);
  const inline = changes.flatMap(({ path, withOldTests }) => (withOldTests ? [[path, withOldTests] as const] : []));
  const overlaid = await repository.overlay(tree, source, whole);
  return inline.length > 0 ? repository.write(overlaid, new Map(inline)) : overlaid;
}
