import { describe, expect, test } from "vitest";
import type { JournalEvent } from "../../../src/core/journal/events.js";
import { inputsOf } from "../../../src/jobs/run/replay.js";
import type { FakeReply } from "../../support/provider.js";
import { type RunOptions, runFix } from "../../support/run.js";
import { CART, fixesCart, mendCart } from "../../support/samples.js";
import { bash, call, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const asks = submitReport({ status: "needs_info", summary: "Which version?" });
const refused: FakeReply = { status: 400, body: { error: { message: "No." } } };
const delegate = (role: string, task: string) => call("delegate", { role, task });
const result = (text: string) => call("submit_result", { result: text });
const before = (events: JournalEvent[], path: string) =>
  events.slice(
    0,
    events.findIndex((each) => each.path === path),
  );
/** With no tests to take a baseline of, since these runs never get to a fix. */
const report = (options: RunOptions) => runFix({ files: { "a.txt": "a\n" }, ...options });

describe("delegation", () => {
  test("a maintainers' specialist edits the fixer's tree, gives only its result, and is not paid for twice", async () => {
    const files = {
      ...CART,
      ".github/fix-me/roles/Money Expert.md": "\uFEFF---\r\ndescription: Knows sums.\r\n---\r\nThink in cents.\r\n",
      ".github/fix-me/always.md": "Be kind to the reader.",
      ".github/fix-me/by-word.md": "---\nkeywords: [invoice, TypeError]\n---\nNever throw.",
      ".github/fix-me/by-path.md": "---\npaths: src/\n---\nSource is ESM.",
      ".github/fix-me/other.md": "---\nkeywords: invoice\n---\nInvoices are final.",
      ".github/fix-me/typo.md": "---\nkeyword: cart\n---\nMisspelt guidance.",
    };
    const script = {
      patch: [delegate("money-expert", "Mend the sum."), submitPatch()],
      result: [bash("echo private$((1+1))"), delegate("helper", "Deeper."), mendCart, result("It starts at zero now.")],
    };
    const run = await runFix({ files, script });
    expect(run).toMatchObject({ outcome: "fixed", changed: ["src/cart.js", "test/empty.test.js"] });
    expect(run.cost).toMatch(/\| money-expert \| `gpt-4.1` \| 4 \|/);
    expect(run.report).toContain(
      "`.github/fix-me/typo.md` was not used. `keyword` is not a key of its front matter. Did you mean `keywords`?",
    );
    expect(textOf(run.requestsOf("result")[3])).toMatch(
      /Think in cents[\s\S]*Mend the sum[\s\S]*private2[\s\S]*no tool named `delegate`/,
    );
    const fixer = run.requestsOf("patch")[1];
    expect(JSON.stringify(fixer.body.tools)).toContain("`money-expert`: Knows sums.");
    expect(textOf(fixer)).toMatch(
      /Be kind[\s\S]*Source is ESM[\s\S]*Never throw[\s\S]*<file path="src\/cart.js">[\s\S]*It starts at zero now\.$/,
    );
    expect(textOf(fixer)).not.toMatch(/private2|Invoices|Misspelt|Think in cents/);

    const resumed = await runFix({ repository: run.repository, past: before(run.events, "attempt/1/fixer/2"), script });
    expect(resumed.requests.map(textOf)).toEqual([textOf(fixer)]);
    expect(resumed.diff).toEqual(run.diff);
  });

  test("a helper that fails is done without, and is not asked again after a restart", async () => {
    const script = { report: [delegate("helper", "Look."), bash("ls"), asks], result: [bash("touch made"), refused] };
    const run = await report({ script });
    expect(run.outcome).toBe("needs_info");
    const resumed = await report({ repository: run.repository, past: before(run.events, "reporter/2"), script });
    expect(resumed.requestsOf("result")).toEqual([]);
    expect(textOf(resumed.requests[1])).toMatch(/The helper gave no result[\s\S]*\nmade\n/);
  });

  test("a cap that is reached two helpers deep stops the parent", async () => {
    const dear = { ...delegate("helper", "Go on."), usage: { input: 30_000, output: 10 } };
    const run = await report({
      config: { delegation: { depth: 2 }, budget: { tokens: 110_000 } },
      script: { report: [dear, asks], result: [dear] },
    });
    expect(run.outcome).toBe("over_budget");
    expect(run.requests.map(({ tools }) => tools.includes("delegate"))).toEqual([true, true, false]);
  });

  test("skills come from the default branch, not from the branch that is being fixed", async () => {
    const { repository } = await report({
      files: { ".github/fix-me/a.md": "Trusted words." },
      script: { report: [asks] },
    });
    repository.git("checkout", "-qb", "release");
    repository.commit({ ".github/fix-me/a.md": "Planted words." });
    repository.git("checkout", "-q", "-");
    const run = await report({ repository, config: { base_branch: "release" }, script: { report: [asks] } });
    expect(textOf(run.requests[0])).toContain("Trusted words.");
    expect(textOf(run.requests[0])).not.toContain("Planted");
  });
});

describe("a conversation", () => {
  test("hears a maintainer once, at its next step; is not stopped for what it repeated before; and resumes alike", async () => {
    const remarks: { id: number; author: string; body: string }[] = [];
    const say = (body: string) => void remarks.push({ id: remarks.length, author: "maintainer", body });
    const [same, steering] = [bash("false"), async () => [...remarks]];
    const script = {
      report: [same, same, same, same, same, delegate("helper", "Look."), asks],
      result: [result("No.")],
    };
    let calls = 0;
    const run = await report({ script, steering, respond: () => (++calls === 3 ? say("Try the cache.") : undefined) });
    expect(run.outcome).toBe("needs_info");
    const told = run.requests.map(
      (request) => textOf(request).split(' from="a maintainer">\nTry the cache.').length - 1,
    );
    expect(told).toEqual([0, 0, 0, 1, 1, 1, 1, 1]);
    expect(run.events.filter(({ path }) => path.endsWith("/remarks"))).toHaveLength(2);

    const replayed = await report({ repository: run.repository, script, past: inputsOf(run.events) });
    expect(replayed.requests.map(textOf)).toEqual(run.requests.map(textOf));

    say("Said while it was down.");
    const resumed = await report({
      repository: run.repository,
      script,
      steering,
      past: before(run.events, "reporter/7"),
    });
    expect(resumed.requests[0].messages.slice(0, -1)).toEqual(run.requests[7].messages);
    expect(resumed.requests[0].messages.at(-1)?.text).toContain("Said while it was down.");
  });

  test("that was condensed keeps a maintainer's words, and need not overflow again after a restart", async () => {
    const long = (turn: number) => ({ ...bash(`echo ${turn}`), text: `Thought ${turn}. `.repeat(200) });
    const script = { report: [long(1), long(2), long(3), long(4), long(5), asks] };
    let calls = 0;
    const tooLong = { status: 400, body: { error: { code: "context_length_exceeded", message: "Too long." } } };
    const run = await report({
      script,
      steering: async () => (calls > 0 ? [{ id: 1, author: "maintainer", body: "Try the cache." }] : []),
      respond: () => (++calls === 5 ? tooLong : calls === 7 ? asks : undefined),
    });
    const last = textOf(run.requests[6]);
    expect(last).toContain("Try the cache.");
    expect(last).not.toContain("Thought 1.");
    const resumed = await report({
      repository: run.repository,
      past: before(run.events, "reporter/6"),
      respond: () => asks,
    });
    expect(resumed.requests.map(textOf)).toEqual([last]);
  });
});

describe("the review", () => {
  const remark = (stance: string, text: string) => call("submit_remark", { stance, remark: text });
  const speakers = (run: Awaited<ReturnType<typeof runFix>>) =>
    run.requestsOf("remark").map((request) => /You are the (\S+) in/.exec(textOf(request))?.[1]);
  const reworking = (change: FakeReply) => (request: Parameters<typeof textOf>[0]) =>
    textOf(request).includes("A review asks") ? [change, submitPatch("Start at zero, and say why.")] : fixesCart;

  test("goes round the table, custom roles included, and its further attempt is judged and offered", async () => {
    const run = await runFix({
      files: { ...CART, ".github/fix-me/roles/docs.md": "---\nreview: true\n---\nYou care for comments." },
      config: { review: { method: "round-robin" } },
      script: {
        patch: reworking(edit("src/cart.js", "export", "// Nothing costs nothing.\nexport")),
        remark: (request) => [
          textOf(request).includes("You are the reporter") ? refused : remark("change", "Add a comment, @someone."),
        ],
      },
    });
    expect(speakers(run)).toEqual(["reviewer", "docs", "reporter", "fixer"]);
    expect(textOf(run.requestsOf("remark")[1])).toMatch(
      /You care for comments[\s\S]*price, 0\)[\s\S]*<remark from="reviewer"/,
    );
    expect(run).toMatchObject({ outcome: "fixed", attempts: 2 });
    expect(run.diff.toString()).toMatch(/Nothing costs nothing[\s\S]*price, 0\)/);
    expect(run.report).toMatch(
      /<summary>The agents' review: changes were asked for; attempt 2 is the one offered here[\s\S]*`docs` asks/,
    );
    expect(run.report).not.toContain("@someone");
    expect(run.cost).toMatch(/\| reviewer \|[\s\S]*\| docs \(review\) \|/);
  });

  test("follows a moderator until its turns are up, and keeps the patch when the further attempt does worse", async () => {
    const names = ["Fixer", "nobody"];
    const run = await runFix({
      config: { review: { method: "moderated", turns: 3 } },
      script: {
        patch: reworking(edit("src/cart.js", "price, 0)", "price, 1)")),
        speaker: () => [call("submit_speaker", { name: names.shift() })],
        remark: (request) => [
          remark(textOf(request).includes("You are the fixer") ? "approve" : "change", "Start at one."),
        ],
      },
    });
    expect(speakers(run)).toEqual(["reviewer", "fixer", "reporter"]);
    expect(run.outcome).toBe("fixed");
    expect(run.diff.toString()).toContain("price, 0)");
    expect(run.report).toContain("attempt 2 did worse in the tests, so the patch is as it was");
  });

  test("does not cost a patch that has passed when the run's time ends during it", async () => {
    const run = await runFix({
      config: { review: { method: "round-robin" } },
      respond({ tools }, lease) {
        if (!tools.includes("submit_remark")) return undefined;
        lease.limitMinutes(0);
        return { silent: true };
      },
    });
    expect(run.outcome).toBe("fixed");
    expect(run.report).toContain("review was cut short");
  });

  test("by the reviewer alone breaks a tie between patches that pass side by side", async () => {
    const guard = edit("src/cart.js", "  return", "  if (!prices.length) return 0;\n  return");
    const first = [submitPatch(), mendCart, guard];
    const run = await runFix({
      config: { search: { method: "resample", bootstrap: 3, rounds: 0, parallel: 2 } },
      script: {
        patch: ({ messages }) => [messages.length === 2 ? (first.shift() as FakeReply) : submitPatch()],
        choice: [call("submit_choice", { attempt: 3, reason: "It reads better." })],
      },
    });
    const third = /<patch attempt="3">\n([\s\S]*?)\n*<\/patch>/.exec(textOf(run.requestsOf("choice")[0]))?.[1];
    expect(run.diff.toString().trim()).toBe(third);
    expect(run.report).toContain(
      "2 attempts did equally well in the tests. The reviewer chose attempt 3: It reads better.",
    );
  });
});
