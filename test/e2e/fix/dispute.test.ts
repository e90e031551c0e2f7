import { expect, test } from "vitest";
import { runFix } from "../../support/run.js";
import { EMPTY_CART_TEST, mendCart, nodeTest, submitCartReport } from "../../support/samples.js";
import { bash, call, create, edit, submitPatch, textOf } from "../../support/script.js";

const TEST = "test/empty.test.js";
const wrongTest = nodeTest({
  "an empty cart has a total": "assert.equal(total([]), 1);",
  "an empty cart gives a number": 'assert.equal(typeof total([]), "number");',
});
const reproducesWrongly = [create(TEST, wrongTest), submitCartReport];
const dispute = call("dispute", { evidence: "The issue says 0, @someone, and the test wants 1." });
const revise = call("submit_ruling", { decision: "revise", reason: "I misread the issue." });
const corrects = [edit(TEST, "[]), 1)", "[]), 0)"), revise];
const rewrite = (text: string) => bash(`cat > ${TEST} <<'END'\n${text}END`);
const fitsWrongTest = edit("src/cart.js", "  return", "  if (prices.length === 0) return 1;\n  return");

test("a wrong reproduction is revised once, but never weakened, and the pull request says so", async () => {
  const passesAlready = nodeTest({ a: "assert.ok(total);", b: "assert.ok(total);" });
  const script = {
    report: reproducesWrongly,
    patch: [
      mendCart,
      submitPatch(),
      dispute,
      bash(`cat ${TEST}`),
      call("dispute", { evidence: "Again." }),
      submitPatch(),
    ],
    ruling: [rewrite(passesAlready), revise, rewrite(EMPTY_CART_TEST), revise, rewrite(wrongTest), ...corrects],
  };
  const run = await runFix({ script });
  expect(run.outcome).toBe("fixed");
  expect(run.diff.toString()).toContain("total([]), 0)");
  expect(run.report).toMatch(
    /disputed the reproduction, and the reporter \*\*revised\*\*[\s\S]*I misread[\s\S]*-test.*1\);[\s\S]*\+test.*0\);/,
  );
  expect(run.report).not.toContain("@someone");
  expect(run.cost).toMatch(/\| reporter \(dispute\) \| `gpt-4.1` \| 7 \|/);

  const ruling = textOf(run.requestsOf("ruling")[6]);
  expect(ruling).toMatch(/None of its cases fails[\s\S]*fewer cases/);
  expect(ruling).not.toContain("price, 0)");
  expect(textOf(run.requestsOf("patch")[5])).toMatch(
    /reporter revised[\s\S]*\ntest.*\[\]\), 0\)[\s\S]*cannot be again/,
  );

  const past = run.events.slice(
    0,
    run.events.findIndex(({ path }) => path === "attempt/1/fixer/4"),
  );
  const resumed = await runFix({ repository: run.repository, past, script });
  expect(resumed.requests.map(textOf)).toEqual(run.requestsOf("patch").slice(3).map(textOf));
  expect(resumed.diff).toEqual(run.diff);
  expect(resumed.report).toContain("**revised**");
});

test.each([
  ["upholds it", call("submit_ruling", { decision: "uphold", reason: "It is right." }), "the reporter upheld it"],
  ["cannot be reached", { status: 400, body: { error: { message: "No." } } }, "so it stands"],
])("the test stands when the reporter %s", async (_, answer, words) => {
  const run = await runFix({
    script: { patch: [dispute, mendCart, submitPatch()], ruling: [rewrite("// Gone.\n"), answer] },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.diff.toString()).toContain("an empty cart costs nothing");
  expect(run.report).toContain(words);
});

test("attempts side by side share one dispute, and every verdict on the old test is taken again", async () => {
  let conversations = 0;
  const plans = [
    // Right, but failed by the wrong test.
    [mendCart, submitPatch()],
    [dispute, submitPatch()],
    // Passes the wrong test.
    [fitsWrongTest, dispute, submitPatch()],
  ];
  let ruled = () => {};
  const ruling = new Promise<void>((resolve) => {
    ruled = resolve;
  });
  const run = await runFix({
    config: { search: { method: "resample", bootstrap: 3, rounds: 0, parallel: 2 } },
    script: {
      report: reproducesWrongly,
      ruling() {
        ruled();
        return corrects;
      },
      async patch({ messages }) {
        const first = messages.find(({ role }) => role === "assistant")?.text;
        const plan = first === undefined ? conversations++ : Number(first);
        if (plan === 2) await ruling;
        return plans[plan].map((reply) => ({ ...reply, text: String(plan) }));
      },
    },
  });
  expect(run.requestsOf("ruling")).toHaveLength(2);
  expect(run.outcome).toBe("fixed");
  expect(run.diff.toString()).toMatch(/price, 0\)[\s\S]*total\(\[\]\), 0\)/);
  expect(run.report).toMatch(
    /\| 1 \| unguided \| fixed \|.*\n\| 2 \| unguided \| failed \|.*\n\| 3 \| unguided \| failed \|/,
  );
});
