import { describe, expect, test } from "vitest";
import type { FakeReply, SeenRequest } from "../../support/provider.js";
import { type RunOptions, runFix } from "../../support/run.js";
import { CART, EMPTY_CART_TEST, nodeTest } from "../../support/samples.js";
import { call, create, roleOf, textOf } from "../../support/script.js";

const change = (search: string, replace: string, summary?: string) =>
  call("submit_edits", { edits: [{ path: "src/cart.js", search, replace }], summary });
const guard = (line: string, summary?: string) => change("  return prices", `  ${line}\n  return prices`, summary);
const reproduction = (content: string) =>
  call("submit_reproduction", { summary: "`total([])` throws.", path: "test/empty.test.js", content });

const MENDS = change("sum + price)", "sum + price, 0)", "Start the sum at zero.");
const REGRESSES = guard("if (prices.length < 2) return 0;");
const MISSES = change("sum + price", "price + sum");
const PASSING_TEST = nodeTest({ "adds up": "assert.equal(total([1]), 1);" });

const SCRIPT = {
  files: [call("submit_files", { files: ["src/cart.js"] })],
  elements: [call("submit_elements", { elements: ["total"] })],
  lines: [call("submit_lines", { locations: [{ path: "src/cart.js", line: 2 }] })],
  reproduction: [reproduction(EMPTY_CART_TEST)],
  edits: [MENDS],
};

/** One reply for each sample, which its prompt tells from the others. */
function bySample(...replies: FakeReply[]) {
  const tasks: string[] = [];
  return ({ messages }: SeenRequest) => {
    const task = messages[1]?.text ?? "";
    if (!tasks.includes(task)) tasks.push(task);
    return [replies[tasks.indexOf(task)] as FakeReply];
  };
}

function runAgentless({ config, script, ...options }: RunOptions = {}) {
  return runFix({ ...options, config: { pipeline: "agentless", ...config }, script: { ...SCRIPT, ...script } });
}

const verdictsIn = (run: { events: { kind: string }[] }) => run.events.filter(({ kind }) => kind === "verdict");

describe("the Agentless pipeline", () => {
  test("warns once of valid code that the grammar misreads, and then lets the tests decide", async () => {
    const edits = [
      { path: "src/cart.js", search: "sum + price)", replace: "sum + price, 0)" },
      { path: "src/index.d.ts", search: "", replace: 'export type * from "./cart.js";\n' },
    ];
    const run = await runAgentless({
      config: { agentless: { patch_samples: 1, reproduction_samples: 1 } },
      script: { edits: [call("submit_edits", { edits })] },
    });
    expect(run.requestsOf("edits").map((request) => textOf(request).includes("Warning:"))).toEqual([false, true]);
    expect(run.outcome).toBe("fixed");
    expect(run.changed).toContain("src/index.d.ts");
  });

  test("pools patches that differ in comments or spacing, judges only the winner, and resumes for nothing", async () => {
    const run = await runAgentless({
      script: {
        edits: bySample(
          guard("if (!prices.length) return 0;"),
          change("sum + price)", "sum + price, /* nothing */ 0)"),
          change("sum + price)", "sum+price,0) /* nothing */"),
          change("sum + price)", "sum + price,\n    /* nothing */ 0)"),
          change("sum + price)", "sum + price, 0"),
          change("no such line", "x"),
        ),
      },
    });
    expect(run.outcome).toBe("fixed");
    expect(run.changed).toEqual(["src/cart.js", "test/empty.test.js"]);
    expect(run.diff.toString()).toContain("/* nothing */");
    expect(verdictsIn(run)).toHaveLength(1);
    expect(run.report).toContain("This patch has 3 votes of 6 samples.");
    expect(run.report).toMatch(/no usable edit \| 1 \|\n.*did not parse.* 1 \|[\s\S]*Outvoted.* 1 \|/);
    expect(run.report).not.toContain("| 0 |");
    expect(run.cost).toMatch(/\| agentless-tests \| `gpt-4.1` \| 2 \|/);
    expect(run.requests.filter(({ body, tools }) => "temperature" in body || tools.length > 1)).toEqual([]);
    expect(textOf(run.requestsOf("reproduction")[0] as SeenRequest)).toContain('<example path="test/cart.test.js">');

    const past = run.events.slice(
      0,
      run.events.findIndex(({ kind }) => kind === "verdict"),
    );
    const resumed = await runAgentless({ repository: run.repository, past });
    expect(resumed.requests).toEqual([]);
    expect(resumed.diff).toEqual(run.diff);
    expect(resumed.report).toContain("3 votes of 6");
  });

  test("lets a majority that regresses lose to a minority that passes, and formats the patch and the test", async () => {
    const run = await runAgentless({
      files: { ...CART, "format.js": 'import fs from "node:fs";\nfs.appendFileSync(process.argv[2], "// tidy\\n");\n' },
      config: { environment: { format: "node format.js {files}" }, agentless: { patch_samples: 4 } },
      script: { edits: bySample(MISSES, REGRESSES, MENDS, REGRESSES) },
    });
    expect(run.outcome).toBe("fixed");
    expect(run.diff.toString()).toContain("sum + price, 0)");
    expect(run.diff.toString().match(/^\+\/\/ tidy$/gm)).toHaveLength(2);
    expect(run.report).toMatch(/other tests or checks \| 2 \|\n.*the reproduction \| 1 \|[\s\S]*\*\*1\*\*/);
  });

  test.each([
    { samples: [MENDS, MENDS, MENDS], drawn: 3 },
    { samples: [MISSES, MISSES, MISSES, MISSES, MISSES, MENDS], drawn: 6 },
  ])("stops at half of its samples only if they agree on a patch that passes: $drawn", async ({ samples, drawn }) => {
    const run = await runAgentless({ script: { edits: bySample(...samples) } });
    expect([run.outcome, run.requestsOf("edits").length]).toEqual(["fixed", drawn]);
  });

  test("mends what a challenge finds by sampling again", async () => {
    const tests = nodeTest({ "a refund counts": "assert.equal(total([-2]), -2);" });
    const reproduction = { files: ["test/refund.test.js"], command: "node --test test/refund.test.js" };
    const run = await runAgentless({
      config: { challenge: { rounds: 1 }, agentless: { patch_samples: 1, reproduction_samples: 1 } },
      script: {
        edits: bySample(guard("if (!(prices[0] > 0)) return 0;"), MENDS),
        challenge: [
          create("test/refund.test.js", tests),
          call("submit_challenge", { status: "found", summary: "Refunds vanish.", reproduction }),
        ],
      },
    });
    expect([run.outcome, ...run.changed]).toEqual([
      "fixed",
      "src/cart.js",
      "test/empty.test.js",
      "test/refund.test.js",
    ]);
    expect(run.diff.toString()).toContain("sum + price, 0)");
  });

  test("is wrapped by a search, which finds locations once", async () => {
    const run = await runAgentless({
      config: {
        search: { method: "resample", bootstrap: 2, rounds: 0 },
        agentless: { patch_samples: 1, reproduction_samples: 1 },
      },
      script: { edits: bySample(MISSES, MENDS) },
    });
    expect(run.outcome).toBe("fixed");
    expect(run.requests.map(roleOf)).toEqual(["files", "elements", "reproduction", "lines", "edits", "edits"]);
    expect(run.events.map(({ path }) => path)).toContain("attempt/2/patches/1/1");
    expect(run.report).toContain("2 attempts");
  });

  test("does without locating roles that fail, tells refused samples why, and judges what it has at the cap", async () => {
    const run = await runAgentless({
      config: { budget: { tokens: 100_000 }, agentless: { reproduction_samples: 1 } },
      script: {
        files: [{ status: 400, body: { error: { message: "No." } } }],
        elements: [{ text: "I cannot say." }],
        lines: [call("submit_lines", { locations: [{ path: "elsewhere.js", line: 1 }] })],
        reproduction: [reproduction(PASSING_TEST), reproduction(EMPTY_CART_TEST)],
        edits: [change("sum + cost)", "sum + cost, 0)"), { ...MENDS, usage: { input: 99_000, output: 100 } }],
      },
    });
    expect(run.outcome).toBe("fixed");
    expect(textOf(run.requestsOf("reproduction")[1] as SeenRequest)).toContain("None of its cases fails");
    expect(run.requestsOf("edits").map(textOf)).toEqual([
      expect.stringContaining("export function total(prices)"),
      expect.stringContaining("The search is not in src/cart.js"),
    ]);
    expect(run.report).toContain("1 vote of 1 sample.");
  });

  test("pays for no patch when no sampled test fails", async () => {
    const run = await runAgentless({ script: { reproduction: [reproduction(PASSING_TEST)] } });
    expect(run.outcome).toBe("not_reproduced");
    expect(run.report).toContain("None of its cases fails");
    expect([...run.requestsOf("lines"), ...run.requestsOf("edits")]).toEqual([]);
  });

  test("asks the issue's author when most samples need more information", async () => {
    const says = (status: string) => call("submit_reproduction", { status, summary: `Which version? (${status})` });
    const run = await runAgentless({
      script: { reproduction: bySample(says("untestable"), says("needs_info"), says("needs_info")) },
    });
    expect(run.outcome).toBe("needs_info");
    expect(run.report).toContain("Which version?");
  });

  test("mends a comment that no test can show, in lines that it is shown once it asks for them", async () => {
    const filler = Array.from({ length: 40 }, (_, at) => `export const rate${at} = ${at};\n`).join("");
    const blocks = "src/cart.js\n<<<<<<< SEARCH\n// Teh end.\n=======\n// The end.\n>>>>>>> REPLACE\n";
    const run = await runAgentless({
      files: { ...CART, "src/cart.js": `${CART["src/cart.js"]}${filler}// Teh end.\n` },
      config: { agentless: { patch_samples: 1, reproduction_samples: 1 } },
      script: {
        reproduction: [call("submit_reproduction", { status: "untestable", summary: "A typo." })],
        edits: [call("submit_edits", { edits: blocks })],
      },
    });
    expect(run.outcome).toBe("unverified");
    expect(run.diff.toString()).toContain("+// The end.");
    const [first, second] = run.requestsOf("edits").map(textOf);
    expect(first).not.toContain("rate39");
    expect(second).toMatch(/outside the lines[\s\S]*rate39/);
    expect(JSON.stringify(run.requestsOf("edits")[0]?.body)).toMatch(
      /"edits":\{"type":"array".*"required":\["edits"\]/,
    );
  });
});
