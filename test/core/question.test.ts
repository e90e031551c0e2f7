import { expect, test } from "vitest";
import { questionsIn } from "../../src/core/question.js";

test.each([
  ["It returns 0.\n\nDo you want a throw instead?", ["Do you want a throw instead?"]],
  ["**Throw?** It is stricter.", ["**Throw?** It is stricter."]],
  ["例外にしますか？", ["例外にしますか？"]],
  ["It uses `a ? b : c`, as https://example.com/? does.", []],
  ["> Why zero?\n\nAn empty sum is zero.", []],
  ["Like so:\n\n```ts\nconst a = b ?\n\n  c ? d : e : f;\n```", []],
])("%j asks %j", (text, questions) => {
  expect(questionsIn(text)).toEqual(questions);
});
