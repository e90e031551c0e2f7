import type { Syntax } from "../../core/ports/syntax.js";
import { groupBy } from "../../ecosystems/runners/group-by.js";
import { outlineOf, titleFor, type WrittenTest } from "./cases.js";
import { onlyGrew } from "./growth.js";
import { ASSERTION, fieldsOf, isAssertion, isCall, isFunction, type Shape, shapeOfFile, within } from "./shape.js";

/** What became of one old test. A test that is `extended` has more in it, and has lost nothing. */
export type Fate =
  | { kind: "same" | "extended" | "changed"; before: WrittenTest; after: WrittenTest }
  | { kind: "removed"; before: WrittenTest; after: null };

/** What an edit did to a file of tests, as far as reading the two versions can tell. */
export interface FileEdit {
  /** All that was there still is, under the same names and with the same force. */
  onlyAdds: boolean;
  fates: Fate[];
  /** The tests that it has now. */
  tests: WrittenTest[];
  /** Code outside the tests has lost an assertion, or a value in a table. */
  losesSharedCheck: boolean;
  /** A table has lost a row, or may have. */
  losesRow: boolean;
  /** The path that the file has now, if it was moved. */
  movedTo?: string;
}

const USES_TABLE = /\b(for|forEach|each|parametrize)\b/;

export async function readEdit(
  syntax: Pick<Syntax, "tree">,
  path: string,
  before: string,
  after: string,
): Promise<FileEdit> {
  const [old, now] = await Promise.all([shapeOfFile(syntax, path, before), shapeOfFile(syntax, path, after)]);
  return old && now ? compareShapes(old, now) : compareLines(before, after);
}

export function compareShapes(before: Shape, after: Shape): FileEdit {
  const [old, now] = [outlineOf(before), outlineOf(after)];
  const fates = fatesOf(old.tests, now.tests);
  const isKept = ({ kind, before, after }: Fate): boolean =>
    after !== null && kind !== "changed" && titleFor(before) === titleFor(after);
  const checks = new Set(checksIn(now.shared));
  return {
    onlyAdds: fates.every(isKept) && (old.shared.key === "" || onlyGrew(old.shared, now.shared, true)),
    fates,
    tests: now.tests,
    losesSharedCheck: checksIn(old.shared).some((check) => !checks.has(check)) || losesValue(old.shared, now.shared),
    losesRow: losesRow(before, after),
  };
}

function checksIn(code: Shape): string[] {
  return [...within(code)].flatMap((shape) => {
    if (shape.type !== "token_tree") return isAssertion(shape) ? [shape.key] : [];
    // The body of a Rust macro is bare tokens: a name, `!` and its arguments.
    const tokens = shape.children.map(({ key }) => key);
    return tokens.flatMap((token, index) =>
      token.startsWith("assert") ? tokens.slice(index, index + 3).join(" ") : [],
    );
  });
}

/** For data, and for code that no grammar reads. */
function compareLines(before: string, after: string): FileEdit {
  const linesOf = (text: string): string[] => text.split("\n").flatMap((line) => line.trim().replace(/,$/, "") || []);
  const [old, now] = [linesOf(before), linesOf(after)];
  let found = 0;
  for (const line of now) if (line === old[found]) found++;
  const kept = new Set(now);
  const onlyAdds = found === old.length;
  const losesSharedCheck = old.some((line) => !kept.has(line) && ASSERTION.test(line) && line.includes("("));
  return { onlyAdds, fates: [], tests: [], losesSharedCheck, losesRow: !onlyAdds };
}

/** Pairs old tests with new ones: by name, then by body, then by the calls that they put to the test. */
function fatesOf(old: WrittenTest[], now: WrittenTest[]): Fate[] {
  const pairs = new Map<WrittenTest, WrittenTest>();
  const free = new Set(now);
  const pairBy = (keyOf: (test: WrittenTest) => string): void => {
    const waiting = old.filter((test) => !pairs.has(test));
    const candidates = groupBy(waiting.length > 0 ? [...free] : [], keyOf);
    for (const test of waiting) {
      const match = keyOf(test) && candidates.get(keyOf(test))?.shift();
      if (!match) continue;
      pairs.set(test, match);
      free.delete(match);
    }
  };
  pairBy((test) => `${titleFor(test)}\n${test.body.key}`);
  pairBy(titleFor);
  pairBy(({ body }) => body.key);
  pairBy(({ body }) => exerciseOf(body));

  return old.map((before): Fate => {
    const after = pairs.get(before);
    if (!after) return { kind: "removed", before, after: null };
    if (before.body.key === after.body.key) return { kind: "same", before, after };
    const grew = onlyGrew(before.body, after.body, USES_TABLE.test(before.body.key));
    return { kind: grew ? "extended" : "changed", before, after };
  });
}

/** The calls that a test makes of the code, with their arguments: what it tries, apart from what it expects. */
function exerciseOf(body: Shape): string {
  const calls = [...within(body)].flatMap((shape) => {
    if (shape.type === "token_tree") {
      // The arguments of a Rust macro are bare tokens.
      const { children } = shape;
      const isCalled = (index: number): boolean => children[index + 1]?.key.startsWith("(") ?? false;
      return children.flatMap(({ key }, index) =>
        /^[a-z_]/.test(key) && isCalled(index) ? `${key} ${children[index + 1]?.key}` : [],
      );
    }
    const isPlain = isCall(shape) && !ASSERTION.test(shape.key) && ![...within(shape)].some(isFunction);
    return isPlain ? [shape.key] : [];
  });
  return [...new Set(calls)].sort().join("\n");
}

const ROW = /^(array|list|tuple|object|dictionary|literal_value|tuple_expression|argument_list|arguments)$/;
const TABLE = /^(array|list|tuple|literal_value|array_expression)$/;
const SUBTEST = /^\w+ \. (Run|test) \( "/;

/** Each list whose elements are lists or records themselves, as its rows' fields. Subtests count as rows. */
function tablesIn(file: Shape): string[][][] {
  const shapes = [...within(file, (shape) => !isAssertion(shape))];
  const rowIn = (element: Shape): Shape | undefined =>
    ROW.test(element.type) ? element : element.children.slice(-1).map(rowIn)[0];
  const tables = shapes
    .filter(({ type }) => TABLE.test(type))
    .map((table) => fieldsOf(table).map(rowIn))
    .filter((rows) => rows.every((row) => row !== undefined));
  const subtests = shapes
    .filter((shape) => isCall(shape) && SUBTEST.test(shape.key))
    .flatMap((call) => rowIn(call) ?? []);
  return [...tables, subtests].map((rows) => rows.map((row) => fieldsOf(row).map(({ key }) => key)));
}

function losesValue(before: Shape, after: Shape): boolean {
  const rows = tablesIn(after).flat();
  const same = new Set(rows.map((row) => row.join("\n")));
  const isKept = (old: string[]): boolean =>
    same.has(old.join("\n")) || rows.some((row) => old.every((field) => row.includes(field)));
  return !tablesIn(before).flat().every(isKept);
}

/** A row lives on in a new one that keeps a field which told it from the others. Its last is what it expects. */
function losesRow(before: Shape, after: Shape): boolean {
  const [old, now] = [tablesIn(before), tablesIn(after).flat()];
  const keys = (rows: string[][]): Set<string> => new Set(rows.map((row) => row.join("\n")));
  const [known, kept] = [keys(old.flat()), keys(now)];
  const newFields = new Set(now.filter((row) => !known.has(row.join("\n"))).flat());
  return old.some((table) =>
    table.some((row) => {
      const tellsApart = (field: string, index: number): boolean =>
        newFields.has(field) && table.every((other) => other === row || other[index] !== field);
      return !kept.has(row.join("\n")) && !row.slice(0, -1).some(tellsApart);
    }),
  );
}
