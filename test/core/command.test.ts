import { expect, test } from "vitest";
import { commandIn, withMentionAsCommand } from "../../src/core/command.js";
import { commandsOf } from "../../src/jobs/kind.js";
import { KINDS } from "../../src/jobs/kinds.js";

const specs = commandsOf(KINDS);
const run = { kind: "run", retry: false, instructions: "", budget: null, base: null };

test.each([
  ["/fix-me", {}],
  ["/fix-me please", {}],
  ["/fix-me retry", { retry: true }],
  ["/fix-me please retry again!", { retry: true }],
  [
    " /Fix-Me Retry --budget $0.50\r\nLook at the cache.",
    { retry: true, budget: 0.5, instructions: "Look at the cache." },
  ],
  ["/fix-me retry —base=release/1.x --budget 3", { retry: true, base: "release/1.x", budget: 3 }],
  ["/fix-me retry with a null check", { retry: true, instructions: "with a null check" }],
  ["/fix-me stop rounding twice", { instructions: "stop rounding twice" }],
  ["/fix-me check for null first --budget 1", { instructions: "check for null first", budget: 1 }],
  ["/fix-me CI, please fix it", { instructions: "CI, please fix it" }],
  ["/fix-me rename it", { instructions: "rename it" }],
  ["/fix-me close the file handle", { instructions: "close the file handle" }],
  ["/fix-me thanks, but use a Map", { instructions: "thanks, but use a Map" }],
  ["/fix-me\nStop rounding twice.", { instructions: "Stop rounding twice." }],
  ["/fix-me simplify", { instructions: "simplify" }],
  ["/fix-me why?", { instructions: "why?" }],
  ["/fix-me: the --verbose flag is ignored", { instructions: "the --verbose flag is ignored" }],
  ["/fix-me mend `--base` too", { instructions: "mend `--base` too" }],
  ["/fix-me 空のカートを直して", { instructions: "空のカートを直して" }],
  ["> Which cart?\n\nAn empty one.\n/fix-me retry", { retry: true, instructions: "> Which cart?\n\nAn empty one." }],
  ["/fix-me use this\n```js\n/fix-me stop\n```", { instructions: "use this\n```js\n/fix-me stop\n```" }],
])("%j asks for a run", (comment, expected) => {
  expect(commandIn(comment, specs)).toEqual({ ...run, ...expected });
});

test.each([
  ["/fix-me stop", "stop"],
  ["/fix-me STOP working on this, please!", "stop"],
  ["/fix-me stop, that is the wrong file", "stop"],
  ["```\ncode\n```\n/fix-me stop\nThanks anyway.", "stop"],
  ["> quoted\n\n/fix-me cost?", "cost"],
  ["/fix-me check --base release/1.x", "check"],
  ["/fix-me ci", "ci"],
  ["/fix-me retry --all", "retry all"],
  ["/fix-me rebase and squash", "rebase"],
  ["/fix-me stop all", "stop all"],
  ["/fix-me stop --all", "stop all"],
  ["/fix-me **stop**", "stop"],
  ["/fix-me `stop` right now", "stop"],
  ["/fix-me /help", "help"],
  ["/fix-me help", "help"],
  ["/fix-me --help", "help"],
])("%j is the command %s", (comment, verb) => {
  expect(commandIn(comment, specs)).toMatchObject({ kind: "verb", verb });
});

test.each([
  ["/fix-me stpo", "`/fix-me stop`"],
  ["/fix-me retyr --budget 1", "`/fix-me retry`"],
  ["/fix-me rety please", "`/fix-me retry`"],
  ["/fix-me cancel all runs", "`/fix-me stop all`"],
  ["/fix-me stop everything", "`/fix-me stop all`"],
  ["/fix-me stpo all", "`/fix-me stop`"],
  ["/fix-me stop the current job", "Write it as `/fix-me stop`"],
  ["/fix-me abort #12", "`/fix-me stop`"],
  ["/fix-me cost so far today", "Write it as `/fix-me cost`"],
  ["/fix-me check release/1.x", "Write it as `/fix-me check`"],
  ["/fix-me merge this PR", "Did you mean"],
  ["/fix-me\nstop", "same line"],
  ["/fix-me retry budget 5", "`--budget`"],
  ["/fix-me $5", "`--budget`"],
  ["/fix-me base=1.x", "`--base`"],
  ["/fix-me cancel", "`/fix-me stop`"],
  ["/fix-me staus", "`/fix-me status`"],
  ["/fix-me retry failed", "`/fix-me retry all`"],
  ["/fix-me rebase onto main", "`/fix-me rebase [--squash]`"],
  ["/fix-me retry --budget", "US dollars"],
  ["/fix-me retry --budget -1", "US dollars"],
  ["/fix-me --budget 1,5", "US dollars"],
  ["/fix-me --budget 0", "more than 0"],
  ["/fix-me be careful --buget=1", "`--budget`"],
  ["/fix-me retry --base", "a branch"],
  ["/fix-me --base --budget 1", "a branch"],
  ["/fix-me retry --model big", "The options are"],
  ["/fix-me stop --base main", "does not take it"],
  ["/fix-me check --budget 1", "does not take it"],
])("%j is mistyped", (comment, advice) => {
  expect(commandIn(comment, specs)).toMatchObject({ kind: "mistyped", advice: expect.stringContaining(advice) });
});

test.each([
  "> /fix-me retry",
  "> They wrote:\n/fix-me retry",
  "Try /fix-me retry",
  "`/fix-me retry`",
  "    /fix-me retry",
  "```\n/fix-me retry\n```",
  "> Like so:\n```\n\n/fix-me retry\n```",
  "~~~text\n```\n/fix-me retry",
  "````\n```\n/fix-me retry\n````",
  "- Type:\n  ```\n  /fix-me retry\n  ```",
  "<!--\n/fix-me retry\n-->",
  "<pre>\n/fix-me retry\n</pre>",
  "/fix-me thanks!",
  "/fix-me Great work, thank you 🎉",
  "/fix-men",
  "/fix-me/issue-1",
  "/fix-me.yml is the file",
])("%j is no command", (comment) => {
  expect(commandIn(comment, specs)).toBeNull();
});

const COPY = { verb: "copy", help: "Copies.", argument: "BRANCH", ownOptions: { squash: null, label: "NAME" } };
const USAGE = "Write it as `/fix-me copy BRANCH [--squash] [--label NAME]`.";

test.each([
  ["/fix-me copy 1.x", { kind: "verb", verb: "copy", argument: "1.x", given: {} }],
  ["/fix-me please copy `release/1.x` thanks", { argument: "release/1.x" }],
  ["/fix-me copy --squash 1.x --label=bug", { argument: "1.x", given: { squash: true, label: "bug" } }],
  ['/fix-me copy 1.x --label "good first issue"', { given: { label: "good first issue" } }],
  ["/fix-me copy 1.x --label=“help wanted”", { given: { label: "help wanted" } }],
  ["/fix-me copy 1.x and squash", { argument: "1.x", given: { squash: true } }],
  ["/fix-me copy", { kind: "mistyped", advice: USAGE }],
  ["/fix-me copy this to 1.x", { kind: "mistyped", advice: USAGE }],
  ["/fix-me copy 1.x --label", { kind: "mistyped", advice: USAGE }],
  ["/fix-me copy --force 1.x", { kind: "mistyped", advice: USAGE }],
  ["/fix-me copy 1.x --budget 1", { kind: "mistyped", word: "--budget" }],
  ["/fix-me cpoy 1.x", { kind: "mistyped", advice: "Did you mean `/fix-me copy`?" }],
  ["/fix-me the --squash flag is ignored", { kind: "run", instructions: "the --squash flag is ignored" }],
])("a verb with an argument and options of its own reads %j", (comment, expected) => {
  expect(commandIn(comment, [...specs, COPY])).toMatchObject(expected);
});

test.each([
  ["@acme-fixer stop", "/fix-me stop"],
  ["Hm.\r\n@Acme-Fixer[bot], use a Map", "Hm.\r\n/fix-me, use a Map"],
  ["@ann look\n@acme-fixer retry", "@ann look\n/fix-me retry"],
  ["@acme-fixer-2 stop", null],
  ["@acme-fixer/team stop", null],
  ["Ask @acme-fixer to stop", null],
  ["> @acme-fixer stop", null],
  ["```\n@acme-fixer stop\n```", null],
])("a mention in %j is read as %j", (comment, read) => {
  expect(withMentionAsCommand(comment, "acme-fixer[bot]")).toBe(read ?? comment);
});
