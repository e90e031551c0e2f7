import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import type { CaseResult } from "../../../src/core/measurements.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { withoutIntendedSkips } from "../../../src/judge/old-tests/skips.js";
import { patchOf } from "../../../src/judge/trees.js";
import { makeRepository } from "../../support/git.js";

const syntax = treeSitterSyntax(GRAMMARS);
const go = (body: string) =>
  `package a\nfunc TestA(t *testing.T) {\nt.Run("inner", func(t *testing.T) {\n${body}\n})\n}\n`;
const python = (mark: string) => `def test_a(): pass\n\n@pytest.mark.${mark}\ndef test_b(): pass\n`;

type Row = [id: string, before: CaseResult["before"], after: CaseResult["after"]];
const INNER: Row[] = [
  ["TestA", "failed", "passed"],
  ["TestA/inner", "failed", "skipped"],
];
const SIBLING: Row[] = [
  ["TestA", "failed", "passed"],
  ["TestB", "failed", "skipped"],
];
const REVEALED: Row[] = [
  ["test_a", "could not run", "passed"],
  ["test_b", "could not run", "skipped"],
];

test.each([
  ["an inner case that always skips", "a_test.go", go('t.Skip("on purpose")'), INNER, true],
  ["an inner case that asks the code", "a_test.go", go("if !Supported() { t.Skip() }"), INNER, false],
  ["a skip after an early return", "a_test.go", go("if Supported() { return }\nt.Skip()"), INNER, false],
  ["a skip that the test does not hold", "a_test.go", go("Run(t)"), INNER, false],
  ["a whole test that failed before", "a_test.go", go("t.Skip()"), SIBLING, false],
  ["a mark for another system", "test_a.py", python('skipif(sys.platform != "win32", reason="x")'), REVEALED, true],
  ["a mark that asks the code", "test_a.py", python('skipif(not cart.READY, reason="x")'), REVEALED, false],
  ["a test that is still to do", "a.test.js", 'test("a", () => {});\ntest.todo("b");', REVEALED, true],
  ["the only case", "a.test.js", 'test.todo("b");', REVEALED.slice(1), false],
])("%s: in %s", async (_, file, text, rows, isIntended) => {
  const { repository, head: base } = makeRepository({ README: "" });
  const patch = await patchOf({ repository, base }, await repository.write(base, new Map([[file, Buffer.from(text)]])));
  const cases = rows.map(([id, before, after]) => ({ id, file, before, after }));

  const result = await withoutIntendedSkips(
    { repository, base, syntax },
    { patch, files: [file] },
    { command: "", byName: true, cases },
  );

  expect(result.cases).toEqual(isIntended ? cases.slice(0, 1) : cases);
});
