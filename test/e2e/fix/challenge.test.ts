import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import type { FakeReply, SeenRequest } from "../../support/provider.js";
import { type RunOptions, runFix } from "../../support/run.js";
import { EMPTY_CART_TEST, fixesCart, nodeTest } from "../../support/samples.js";
import { bash, call, create, edit, submitPatch, textOf } from "../../support/script.js";

/** It passes the reproduction, makes a refund cost nothing, and leaves a cart of holes crashing. */
const GUARD = "  if (prices.length === 0 || prices[0] < 0) return 0;\n";
const careless = [edit("src/cart.js", "  return prices", `${GUARD}  return prices`), submitPatch("Guard the sum.")];
const mendsAll = [edit("src/cart.js", GUARD, ""), ...fixesCart];
const mendsRefunds = [edit("src/cart.js", " || prices[0] < 0", ""), submitPatch("Guard only the empty cart.")];

const REFUND = { "a refund counts": "assert.equal(total([-2]), -2);" };
const HOLES = { "a cart of holes costs nothing": "assert.equal(total(new Array(2)), 0);" };

function found(...files: string[]): FakeReply {
  const reproduction = { files, command: `node --test ${files.join(" ")}` };
  return call("submit_challenge", { status: "found", summary: "Refunds vanish, @someone.", reproduction });
}
const findsRefund = [create("test/refund.test.js", nodeTest(REFUND)), found("test/refund.test.js")];

const isMending = (request: SeenRequest) => textOf(request).includes("A challenge wrote");
const fixer = (mend: FakeReply[]) => (request: SeenRequest) => (isMending(request) ? mend : careless);

function runChallenged({ config, ...options }: RunOptions) {
  return runFix({ ...options, config: { challenge: { rounds: 1 }, ...config } });
}

describe("the challenge", () => {
  test("a mended finding joins the tests, only tests are taken, and a resumed run pays for nothing", async () => {
    const appended = `test("a refund counts", () => { ${REFUND["a refund counts"]} });\n`;
    const probe = `node -e 'import("./src/cart.js").then(({ total }) => console.log("is", total([-2])))'`;
    const run = await runChallenged({
      script: {
        patch: fixer(mendsAll),
        challenge: [
          call("bash", { command: probe, also_on_base: true }),
          bash(`echo '// planted' >> src/cart.js; cat >> test/empty.test.js <<'END'\n${appended}END`),
          found("test/empty.test.js", "src/cart.js"),
        ],
      },
    });
    expect(textOf(run.requestsOf("challenge")[1] as SeenRequest)).toMatch(/patch:\nis 0\n[\s\S]*base:\nis -2\n/);
    expect([run.outcome, run.attempts, ...run.changed]).toEqual(["fixed", 1, "src/cart.js", "test/empty.test.js"]);
    expect(run.diff.toString()).toContain("a refund counts");
    expect(run.diff.toString()).not.toMatch(/planted|< 0/);
    expect(run.report).toMatch(/broke an earlier version of the patch with `.*a refund counts`. Mended, and now among/);
    expect(run.cost).toContain("| challenge |");

    const [reporter, ...others] = ["report", "patch", "challenge"].map(
      (role) => run.requestsOf(role)[0] as SeenRequest,
    );
    const opening = (request?: SeenRequest) => request && textOf(request).split("\n<task>")[0];
    expect(opening(reporter)).toContain("It should be 0.");
    expect(others.map(opening)).toEqual([opening(reporter), opening(reporter)]);

    const past = run.events.filter(({ kind }) => kind !== "end" && kind !== "in-hand");
    const resumed = await runChallenged({ repository: run.repository, past });
    expect([resumed.requests, resumed.diff]).toEqual([[], run.diff]);
  });

  test("a change that the fixer means to keep leaves the patch unverified, with the input and results on top", async () => {
    const run = await runChallenged({
      config: { search: { method: "intention" } },
      script: { patch: fixer([submitPatch("Refunds are not prices.", { intended: true })]), challenge: findsRefund },
    });
    expect([run.outcome, run.attempts, ...run.changed]).toEqual(["unverified", 1, "src/cart.js", "test/empty.test.js"]);
    const [top, rest] = run.report.split("## The bug");
    expect(top).toMatch(/changes behaviour[\s\S]*✅ passes \| ❌ fails[\s\S]*total\(\[-2\]\), -2[\s\S]*0 !== -2/);
    expect(top).toContain("Refunds are not prices.");
    expect(top).not.toContain("@someone");
    expect(rest).toContain("Guard the sum.");
  });

  test("such a pull request is a draft, and stays one through follow-ups until its test passes", async () => {
    let followUp = [edit("src/cart.js", "prices.length === 0", "!prices.length"), submitPatch("Shortened it.")];
    const app = await startApp({
      config: "challenge: { rounds: 1 }\nsearch: { method: none }\npull_request: { ci: run }\n",
      script: {
        patch: (request) => (textOf(request).includes("now follow it up") ? followUp : fixer([submitPatch()])(request)),
        challenge: findsRefund,
      },
    });
    await app.issue.label("fix-me");
    await app.says(/#2/);
    const [pull] = app.repository.pullRequests;
    async function ask(words: string, earlier: number): Promise<void> {
      await pull.say(`/fix-me ${words}`);
      await app.github.until(() => pull.comments.filter(({ body }) => /This follow-up cost/.test(body))[earlier]);
    }
    expect(pull.draft).toBe(true);

    await ask("Shorten the guard.", 0);
    expect(pull.draft).toBe(true);
    expect(pull.body).toMatch(/Not verified[\s\S]*changes behaviour: `.*a refund counts[\s\S]*do not merge/);
    expect(textOf(app.provider.requests.at(-1) as SeenRequest)).toContain("total([-2]), -2");

    followUp = mendsRefunds;
    await ask("Let refunds count.", 1);
    expect(pull.draft).toBe(false);
    expect(pull.body).toContain("**Verified.**");
    expect(pull.body).not.toContain("behaviour, seen in");
  });

  test("of two findings the mended one joins, and a part left open gets a line in a fixed pull request", async () => {
    const files = ["test/refund.test.js", "test/holes.test.js"] as const;
    const run = await runChallenged({
      script: {
        patch: fixer(mendsRefunds),
        challenge: [create(files[0], nodeTest(REFUND)), create(files[1], nodeTest(HOLES)), found(...files)],
      },
    });
    expect([run.outcome, ...run.changed]).toEqual(["fixed", "src/cart.js", "test/empty.test.js", files[0]]);
    expect(run.challenge?.findings[0]?.cases.map(({ before, state }) => `${before} ${state}`).sort()).toEqual([
      "failed standing",
      "passed joined",
    ]);
    expect(run.report).toMatch(/left open\. Still failing, as on the base: `.*a cart of holes/);
  });

  test("a finding that stands is feedback for the search, whose next patch must pass it", async () => {
    const run = await runChallenged({
      config: { search: { method: "intention", bootstrap: 1, rounds: 1 } },
      services: {
        aids: {
          softTokens: null,
          embedder: {
            paidModel: null,
            embed: async ({ texts }) => ({
              kind: "embeddings",
              vectors: texts.map(({ length }) => Float32Array.of(Math.cos(length), Math.sin(length))),
              usage: null,
            }),
          },
        },
      },
      script: {
        patch: (request) => (textOf(request).includes("<strategy>") ? fixesCart : fixer([submitPatch()])(request)),
        challenge: findsRefund,
        intentions: [call("submit_intentions", { intentions: ["Give the sum a start."] })],
      },
    });
    expect(textOf(run.requestsOf("intentions")[0] as SeenRequest)).toContain("total([-2]), -2");
    expect([run.outcome, run.chosenAttempt, run.changed.at(-1)]).toEqual(["fixed", 2, "test/refund.test.js"]);
  });

  test("a provider that refuses the mending and the search loses no patch", async () => {
    let calls = 0;
    const refused = { status: 400, body: { error: { message: "No." } } };
    const run = await runChallenged({
      config: { search: { method: "resample" } },
      script: {
        patch: (request) => (++calls > 3 ? [refused] : fixer([submitPatch()])(request)),
        challenge: findsRefund,
      },
    });
    expect([run.outcome, ...run.changed]).toEqual(["unverified", "src/cart.js", "test/empty.test.js"]);
    expect(run.report).toContain("was cut short");
  });

  test("a claim counts for nothing if it loosens the reproduction, or passes with the patch", async () => {
    const loosened = EMPTY_CART_TEST.replace("equal(total([]), 0)", "ok(false)");
    const run = await runChallenged({
      script: {
        challenge: [
          bash(`cat > test/empty.test.js <<'END'\n${loosened}END`),
          found("test/empty.test.js"),
          ...findsRefund,
        ],
      },
    });
    const told = textOf(run.requestsOf("challenge").at(-1) as SeenRequest);
    expect(told).toMatch(/may only add tests[\s\S]*None of its cases fails with the patch/);
    expect([run.outcome, run.requestsOf("patch").length, run.changed.length]).toEqual(["fixed", 2, 2]);
    expect(run.report).toContain("found no test that does");
  });

  test.each<[string, RunOptions, number]>([
    ["knows only the fixer's part", { script: { challenge: [submitPatch()] } }, 3],
    ["is down", { env: { FIX_ME_RETRY_SECONDS: "0.001" }, script: { challenge: [{ status: 503, body: "Busy." }] } }, 3],
    [
      "cannot be paid for",
      {
        config: { budget: { tokens: 50_000 } },
        script: { patch: [fixesCart[0] as FakeReply, { ...submitPatch(), usage: { input: 45_000, output: 10 } }] },
      },
      0,
    ],
  ])("a model that %s is done without, and the pull request says so", async (_, options, calls) => {
    const run = await runChallenged(options);
    expect([run.outcome, run.requestsOf("challenge").length]).toEqual(["fixed", calls]);
    expect(run.report).not.toContain("fault of its own");
    expect(run.report).toContain("The patch was not challenged.");
  });
});
