import fc from "fast-check";
import { expect, test } from "vitest";
import { suggestionsIn } from "../../../src/jobs/follow-up/suggestions.js";

const text = fc
  .array(fc.constantFrom("a", "b", "c", "", "```", "+d"), { minLength: 1, maxLength: 8 })
  .map((lines) => `${lines.join("\n")}\n`);

test("suggestions, committed together, give exactly the text that was judged", () => {
  let offered = 0;
  fc.assert(
    fc.property(text, text, (theirs, ours) => {
      const suggestions = suggestionsIn("f", { before: "", theirs, ours });
      if (!suggestions) return;
      offered++;
      const lines = theirs.split("\n");
      for (const { firstLine, line, body } of suggestions.toReversed())
        lines.splice(firstLine - 1, line - firstLine + 1, ...body.split("\n").slice(1, -1));
      expect(lines.join("\n")).toBe(ours);
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(offered).toBeGreaterThan(200);
});

test.each([
  ["a line that their diff does not show", "1\n2\n3\n4\n5\n6\n", "x\n2\n3\n4\n5\n6\n", "x\n2\n3\n4\n5\ny\n"],
  ["CRLF", "", "a\r\n", "b\r\n"],
  ["no final newline", "", "a", "b"],
])("there are none for %s", (_, before, theirs, ours) => {
  expect(suggestionsIn("f", { before, theirs, ours })).toBeNull();
});
