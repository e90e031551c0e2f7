import { expect, test } from "vitest";
import { parseInstances } from "../../../src/jobs/evaluate/instances.js";

const row = { instance_id: "a-1", repo: "acme/cart", base_commit: "a".repeat(40), problem_statement: "Title\r\nBody" };
const graded = { ...row, instance_id: "a-2", test_patch: "diff\n", FAIL_TO_PASS: ["x"], PASS_TO_PASS: ["y"] };
const lines = (...rows: unknown[]) => rows.map((each) => JSON.stringify(each)).join("\n");
const parse = (text: string) => parseInstances("rows", text);

test.each(
  Object.entries({
    "JSON Lines": lines(row, graded),
    "CRLF and blank lines": `\r\n${lines(row)}\r\n \r\n${lines(graded)}\r\n`,
    "an array": JSON.stringify([row, graded], null, 2),
    "an array on one line": JSON.stringify([row, graded]),
    "an object by id": JSON.stringify({ "a-1": { ...row, instance_id: undefined }, "a-2": graded }, null, 2),
    "lists in strings": lines(
      { ...row, FAIL_TO_PASS: "" },
      { ...graded, FAIL_TO_PASS: '["x"]', PASS_TO_PASS: '["y"]' },
    ),
  }),
)("%s gives the same instances", (_, text) => {
  expect(parse(text)).toMatchObject([
    { id: "a-1", repo: "acme/cart", issue: { title: "Title", body: "Body" }, hidden: null },
    { id: "a-2", hidden: { failToPass: ["x"], passToPass: ["y"], realPatch: null } },
  ]);
});

test("a lone instance is read, and a statement of one long line loses nothing", () => {
  const problem_statement = "word ".repeat(200).trim();
  expect(parse(JSON.stringify({ ...row, problem_statement }, null, 2))[0]?.issue.body).toBe(problem_statement);
});

test.each([
  [" \n", "rows holds no instance"],
  [`${lines(row)}\n\n{"instance_id": "b`, "line 3: this is not valid JSON"],
  [`[\n${lines(row)}\n${lines(graded)}]`, "line 3: this is not valid JSON"],
  [lines(row, 7), "line 2: this is no instance"],
  [lines(row, { ...graded, repo: undefined }), 'line 2: "repo" is missing'],
  [lines(row, { ...graded, repo: "acme/.." }), 'line 2: "repo" is not valid'],
  [lines({ ...row, base_commit: "main" }), 'line 1: "base_commit" is not valid'],
  [lines({ ...row, problem_statement: " " }), '"problem_statement" is not valid'],
  [lines({ ...graded, FAIL_TO_PASS: "['x']" }), '"FAIL_TO_PASS" is not valid. It must be a list'],
  [JSON.stringify([row, { ...graded, PASS_TO_PASS: [1] }], null, 1), 'line 8: "PASS_TO_PASS" is not valid'],
  [lines(row, graded, { ...row, instance_id: "A-1" }), 'line 3: "instance_id" A-1 is also on line 1'],
  [`{"a-1": ${lines(row)},\n"a-1": ${lines(row)}}`, 'line 2: "instance_id" a-1 is also on line 1'],
  [JSON.stringify({ other: row }), 'under the key "other"'],
  ...["..", "../up", "/top", "a/b", "a\\b", "", "predictions.jsonl"].map((instance_id) => [
    lines({ ...row, instance_id }),
    '"instance_id" is not valid',
  ]),
])("a faulty file is refused by line and field (%#)", (text = "", message) => {
  expect(() => parse(text)).toThrow(message);
});
