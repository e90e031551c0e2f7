import type { Model, ModelRequest } from "../../src/core/ports/model.js";

export const ISSUE = {
  number: null,
  author: null,
  comments: [],
  title: "A zero Float equals S.false",
  body: "`S(0.0) == S.false` is True, though `S.false == S(0.0)` is False.",
};

const TEST_FILE = "sympy/core/tests/test_zero_float.py";
const TEST = "from sympy import S\n\n\ndef test_zero_is_not_false():\n    assert (S(0.0) == S.false) is False\n";
const BRANCH = "        if not self:\n            return not other\n        if isinstance(other, Boolean):";

const PLACES = ["Float.__eq__", "sympify", "the Boolean class", "the cache of singletons"];
const MEANS = ["Reorder the checks in", "Return NotImplemented for foreign types in", "Drop the shortcut for zero in"];

type Call = [name: string, input: object];

function scriptFor({ path, tools }: ModelRequest): Call[] {
  const submit = tools.find(({ name }) => name.startsWith("submit_"))?.name;
  if (submit === "submit_intentions")
    return [[submit, { intentions: PLACES.flatMap((place) => MEANS.map((means) => `${means} ${place}.`)) }]];
  if (submit === "submit_report") {
    const reproduction = { files: [TEST_FILE], command: `python -m pytest ${TEST_FILE}` };
    return [
      ["edit", { path: TEST_FILE, search: "", replace: TEST }],
      [submit, { status: "reproduced", title: ISSUE.title, summary: ISSUE.body, reproduction }],
    ];
  }
  // A new patch each time, so that no verdict is reused.
  const replace = BRANCH.replace("not self:", `not self and ${path.split("/")[1]}:`);
  return [
    ["edit", { path: "sympy/core/numbers.py", search: BRANCH, replace }],
    ["submit_patch", { summary: "Tighten the test for zero." }],
  ];
}

/** Answers at once. It reproduces the issue and never fixes it. */
export const sympyModel: Model = {
  price: () => 0,
  worstPrice: () => 0,
  abilities: () => ({ contextTokens: null, seesImages: false }),
  async complete(request) {
    const script = scriptFor(request);
    const turn = request.messages.filter(({ role }) => role === "assistant").length;
    const [name, input] = script[Math.min(turn, script.length - 1)] as Call;
    const calls = [{ id: request.path, name, arguments: JSON.stringify(input) }];
    const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };
    return { kind: "reply", message: { role: "assistant", text: "", calls }, usage, cutOff: false };
  },
};
