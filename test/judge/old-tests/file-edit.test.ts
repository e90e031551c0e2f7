import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { sourceOf, titleFor } from "../../../src/judge/old-tests/cases.js";
import { readEdit } from "../../../src/judge/old-tests/file-edit.js";

const syntax = treeSitterSyntax(GRAMMARS);

const FILES: Record<string, string> = {
  "a.test.js": `import { total } from "../cart.js";
function check(prices, sum) {
  assert.equal(total(prices), sum);
}
describe("cart", () => {
  test("one", () => {
    const prices = [5];
    assert.equal(total(prices), 5);
  });
  test("none", () => {
    assert.throws(() => total([]));
  });
  test.each([[1, 1], [2, 2]])("just %d", (price, sum) => check([price], sum));
});
`,
  "test_a.py": `from cart import total

class TestCart:
    def test_one(self):
        assert total([5]) == 5

@pytest.mark.parametrize("prices, sum", [
    ([1], 1),
    ([], None),
])
def test_table(prices, sum):
    assert total(prices) == sum
`,
  "a_test.go": `package a
import "testing"
func TestTable(t *testing.T) {
	for _, row := range []row{
		{name: "one", want: 1},
	} {
		t.Run(row.name, row.check)
	}
}
func ExampleTotal() {
	fmt.Println(Total())
	// Output: 1
}
`,
  "a.rs":
    "use cart::total;\n#[test]\nfn one() {\n    assert_eq!(total(5), 5);\n}\nmacro_rules! m { () => { assert!(ok()); } }\n",
  "ATest.java": "class ATest {\n  @Test void one() {\n    assertEquals(5, total(5));\n  }\n}\n",
  "a.snap": "// Jest Snapshot v1\n\nexports[`one 1`] = `\na\n`;\n",
  "a.bats": '@test "one" {\n  assert_output("5")\n}\n',
};

async function summaryOf(path: string, from: string, to: string) {
  const text = FILES[path] ?? "";
  expect(text).toContain(from);
  const edit = await readEdit(syntax, path, text, text.replace(from, to));
  const fates = edit.fates
    .filter(({ kind }) => kind !== "same")
    .map(({ kind, before }) => `${kind} ${titleFor(before)}`);
  const flags = [edit.onlyAdds && "only adds", edit.losesSharedCheck && "loses check", edit.losesRow && "loses row"];
  return [...flags.filter(Boolean), ...fates].join(", ");
}

test.each([
  ["a.test.js", '  test("none"', '  test("two", () => {});\n  test("none"', "only adds"],
  ["a.test.js", "{ total }", "{ count, total }", "only adds"],
  ["a.test.js", 'test("one", () => {\n', "test('one', () => { // One.\r\n", "only adds"],
  ["a.test.js", "5);\n", "5);\n    assert.ok(prices);\n", "only adds, extended cart > one"],
  ["a.test.js", "[2, 2]", "[0, 0], [2, 2]", "only adds, extended cart > just …"],
  ["a.test.js", "../cart.js", "./fake.js", ""],
  ["a.test.js", "    const prices", "    return;\n    const prices", "changed cart > one"],
  [
    "a.test.js",
    "    assert.throws(() => total([]));",
    "/*\n    assert.throws(() => total([]));\n*/",
    "changed cart > none",
  ],
  ["a.test.js", "[5]", "[5,\n0]", "changed cart > one"],
  ["a.test.js", 'test("one"', 'test.skip("one"', "changed cart > one"],
  [
    "a.test.js",
    '"none", () => {\n    assert.throws(() => total([]))',
    '"zero", () => {\n assert.equal(total([]), 0)',
    "changed cart > none",
  ],
  [
    "a.test.js",
    '"none", () => {\n    assert.throws(() => total([]))',
    '"zero", () => {\n assert.equal(total([0]), 0)',
    "removed cart > none",
  ],
  ["a.test.js", "assert.equal(total(prices), sum)", "total(prices)", "loses check"],
  ["test_a.py", "import total", "import (count, total)", "only adds"],
  ["test_a.py", "    ([1], 1),", "    ([0], 0),\n    ([1], 1),", "only adds, extended test_table"],
  ["test_a.py", "([], None)", "([], 0)", "changed test_table"],
  ["test_a.py", "([1], 1)", "([2], 2)", "loses row, changed test_table"],
  ["test_a.py", "== 5\n", "== 5\n    def test_one(self):\n        pass\n", "changed TestCart > test_one"],
  ["a_test.go", 'import "testing"', 'import (\n"fmt"\n"testing"\n)', "only adds"],
  ["a_test.go", "want: 1},", 'want: 1},\n{name: "two", want: 2},', "only adds, extended TestTable"],
  ["a_test.go", "want: 1", "want: 0", "changed TestTable"],
  ["a_test.go", "Output: 1", "Output: 1\n\t// 2", "changed ExampleTotal"],
  ["a_test.go", "\t// Output: 1\n", "", "changed ExampleTotal"],
  ["a.rs", "#[test]", "#[test]\nfn two() {}\n#[test]", "only adds"],
  ["a.rs", "#[test]", "#[test]\n#[ignore]", "changed one"],
  ["a.rs", "assert!(ok());", "ok();", "loses check"],
  ["ATest.java", "5, total", "0, total", "changed one"],
  ["a.snap", "`;\n", "`;\nexports[`two 1`] = `b`;\n", "only adds"],
  ["a.snap", "a\n`", "a\nb\n`", ""],
  ["a.bats", "}\n", '}\n@test "two" {\n}\n', "only adds"],
  ["a.bats", '  assert_output("5")\n', "", "loses check, loses row"],
])("in %s, from %j to %j reads as %j", async (path, from, to, expected) => {
  expect(await summaryOf(path, from, to)).toBe(expected);
});

test.each([
  ["a.test.js", "a.test.js::cart > one", "cart > one", false],
  ["a.test.js", "a.test.js::cart > one more", null, true],
  ["a.test.js", "a.test.js::cart > just 2", "cart > just …", true],
  ["test_a.py", "test_a.py::TestCart::test_one", "TestCart > test_one", false],
  ["test_a.py", "test_a.py::test_table[prices0-1]", "test_table", true],
  ["a_test.go", "TestTable/one", "TestTable", true],
  ["a_test.go", "pkg::ExampleTotal", "ExampleTotal", false],
  ["a.rs", "tests/a.rs::one", "one", false],
  ["ATest.java", "ATest.java::ATest > one()", "one", false],
])("in %s, the case %s comes from %s", async (path, id, title, isGenerated) => {
  const { tests } = await readEdit(syntax, path, "", FILES[path] ?? "");
  const source = sourceOf(id, tests);
  expect([source.test && titleFor(source.test), source.isGenerated]).toEqual([title, isGenerated]);
});
