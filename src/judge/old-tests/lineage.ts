import type { TestCase } from "../../core/test-run.js";
import { groupBy } from "../../ecosystems/runners/group-by.js";
import { sourceOf, titleFor, type WrittenTest } from "./cases.js";
import type { Fate, FileEdit } from "./file-edit.js";

export type Case = Pick<TestCase, "id" | "file">;

/** What cases that come from one written test have in common. Where none is known, their group has to do. */
export function familyOf({ id, file }: Case, tests: WrittenTest[]): string {
  const { test } = sourceOf(id, tests);
  return test ? `${file} ${titleFor(test)}` : id.replace(/\[.*\]$|(::| > |\/)((?!::| > |\/).)*$/s, "");
}

/** What an edit did to the test that an old case comes from. */
export function fateOf({ id }: Case, { fates }: FileEdit): { fate: Fate | undefined; isGenerated: boolean } {
  const before = fates.map((fate) => fate.before);
  const { test, isGenerated } = sourceOf(id, before);
  return { fate: fates.find((fate) => fate.before === test), isGenerated };
}

/** The new cases that may be an old one under another name, after an edit to its file or to that file's data. */
export function successorsOf<New extends Case>(old: Case, edit: FileEdit, newcomers: New[]): New[] {
  const { fate, isGenerated } = fateOf(old, edit);
  if (fate?.kind === "removed" || (isGenerated && edit.losesRow)) return [];
  const isAlike = (each: Case): boolean =>
    !edit.movedTo || (!!fate && !isGenerated) || ownNameOf(each) === ownNameOf(old);
  const near = newcomers.filter((each) => each.file === (edit.movedTo ?? old.file) && isAlike(each));
  if (fate) return near.filter(({ id }) => sourceOf(id, edit.tests).test === fate.after);
  return near.filter((each) => familyOf(each, edit.tests) === familyOf(old, edit.tests));
}

/** An id without its file and its groups, which tells one row of a table from another. */
function ownNameOf({ id }: Case): string {
  return id.replace(/^.*(::| > )/s, "");
}

/**
 * The missing cases whose group has at least as many new ones, which are then used up. So a group that shrinks is
 * missed whole, since nothing tells which of its cases were only renamed.
 */
export function replaced<Old extends Case>(
  missing: Old[],
  newcomers: Set<Case>,
  groupOf: (test: Case) => string,
): Old[] {
  const arrived = groupBy([...newcomers], groupOf);
  return [...groupBy(missing, groupOf)].flatMap(([group, tests]) => {
    const others = arrived.get(group) ?? [];
    if (others.length < tests.length) return [];
    for (const other of others.slice(0, tests.length)) newcomers.delete(other);
    return tests;
  });
}

/** Runners number the cases that they cannot name, so a row that is added renumbers those after it. */
export function unnumbered({ id }: Case): string {
  return id.replace(/[ #_]{0,2}\d+/g, "");
}

/** The tests and groups that a case lies in. A test fails whenever one of its subtests does. */
export function parentsOf(id: string): string[] {
  const from = id.indexOf("::");
  return [...id.matchAll(/\/| > /g)].flatMap(({ index }) => (index > from ? id.slice(0, index) : []));
}
