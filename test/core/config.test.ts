import { expect, test } from "vitest";
import { parseConfigFile, refuseUnworkable, resolveConfig } from "../../src/core/config/file.js";

const read = (...texts: string[]) =>
  resolveConfig(...texts.map((text) => parseConfigFile({ name: "fix-me.yml", text })));

test.each([
  [
    "budget:\n  usd_per_isue: 1",
    'line 2: "budget.usd_per_isue" is not a setting. Did you mean "budget.usd_per_issue"?',
  ],
  ["label: x\nusd_per_day: 1", 'line 2: "usd_per_day" is not a setting. Did you mean "budget.usd_per_day"?'],
  ["\npipeline: agentles", 'line 2: "pipeline" is "agentles". Did you mean "agentless"?'],
  ["budget:\n  usd_per_issue: $2", 'line 2: "budget.usd_per_issue" is "$2". Set it to a plain number'],
  ["budget:\n  usd_per_issue: -1", "is -1. Set it to 0 or more"],
  ["budget:\n  usd_per_issue: .inf", "is Infinity. Set it to a plain number"],
  ["agents:\n  fixer: { steps: 1.5 }", 'line 2: "agents.fixer.steps" is 1.5. Set it to a whole number'],
  ["pull_request:\n  sign_off: yes", 'is "yes". Set it to true or false'],
  ["environment:\n  setup: { a: b }", "Set it to a shell command or a list of them"],
  ["environment:\n  env:\n    A B: c", "line 3"],
  ["budget:\n\tminutes: 1", "line 2: this is not valid YAML"],
  ["label: a\nlabel: b", "line 2: this is not valid YAML"],
  ["```yaml\nlabel: a\n```", "line 1: this is a Markdown code fence"],
  ["budget:\n  minutes:\u00A05", "line 2: this has a no-break space"],
  ["- label", 'expected settings of the form "key: value"'],
  ["__proto__:\n  label: x", "is not a setting"],
  [`# ${"x".repeat(70_000)}`, "over 65536 characters"],
  [`\nlabel: ${"[".repeat(65_000)}`, "line 2: this is nested over 20 deep"],
  ["- ".repeat(32_000), "nested over 20 deep"],
  [
    Array.from({ length: 10 }, (_, n) => `a${n}: &a${n} [${`*a${n - 1},`.repeat(n && 9)}]`).join("\n"),
    "over 20 aliases",
  ],
  ["a: 1\n".repeat(13_000), "too many entries"],
  ["label: &self [*self]", '"label" is a list'],
  ["pipeline: { toString: 1 }", '"pipeline" is a section'],
])("a wrong file is refused by name (%#)", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("every fault is named at once", () => {
  expect(() => read("lable: a\nsearch:\n  rounds: many")).toThrow(/line 1: "lable".*\n.*line 3: "search.rounds"/);
});

test.each(["", "# nothing yet\n", "---\n", "budget:\n  # minutes: 5\nenvironment:\n  env:\n"])(
  "%j means the defaults",
  (text) => {
    expect(read(text)).toEqual(resolveConfig());
  },
);

test("a file saved on Windows, or with bare carriage returns, reads the same", () => {
  expect(read("budget:\r  minutes: 5\r")).toEqual(read("budget:\n  minutes: 5\n"));
  expect(read("\uFEFFbudget:\r\n  minutes: 5\r\n")).toEqual(read("budget:\n  minutes: 5\n"));
});

test("a later file overrides an earlier one key by key", () => {
  const config = read(
    "budget: { minutes: 5, tokens: 9 }\nenvironment: { setup: [a, b] }",
    "budget: { minutes: 7 }\nenvironment: { setup: [c] }",
  );
  expect(config.budget).toMatchObject({ minutes: 7, tokens: 9, usd_per_issue: 2 });
  expect(config.environment.setup).toEqual(["c"]);
});

test("a command that YAML reads as a boolean is still a command", () => {
  expect(read("environment:\n  setup: true").environment.setup).toBe("true");
});

test("settings with which no run could start are refused, unless a file beneath them makes room", () => {
  const file = { name: "fix-me.yml", text: "label: robot\r\nbudget:\r\n  usd_per_issue: 25\r\n" };
  expect(() => refuseUnworkable([file])).toThrow(/line 3: "budget.usd_per_issue" is 25 and "budget.usd_per_day" is 20/);
  expect(() => refuseUnworkable([{ name: "org", text: "budget: { usd_per_day: 50 }" }, file])).not.toThrow();
  expect(() => refuseUnworkable([{ ...file, text: "budget:\n  tokens: 0" }])).toThrow(/line 2: "budget.tokens" is 0/);
});
