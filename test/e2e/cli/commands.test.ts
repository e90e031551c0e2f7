import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runCli, startCli } from "../../support/cli.js";
import { makeRepository } from "../../support/git.js";
import { startGitHub } from "../../support/github/index.js";
import { startProvider } from "../../support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { bash, type Script, scripted } from "../../support/script.js";

function file(content: string | Uint8Array) {
  const path = join(scratchFolder(), "file");
  writeFileSync(path, content);
  return path;
}

async function model(script: Script = CART_SCRIPT) {
  const provider = await startProvider(scripted(script));
  onTestFinished(provider.close);
  return provider;
}

const issue = () => file(`# ${CART_ISSUE.title}\n\n${CART_ISSUE.body}\n`);

describe("fix-me fix", () => {
  test("fixes a folder's HEAD and leaves it untouched; its journal replays to the same patch with no model", async () => {
    const cart = makeRepository(CART);
    writeFileSync(join(cart.dir, "src/cart.js"), "work in progress");
    const [out, again, exported] = [scratchFolder(), scratchFolder(), scratchFolder()];
    const env = { ...(await model()).env, FIX_ME_DATA: scratchFolder() };
    const run = await runCli(["fix", cart.dir, "--issue", issue(), "--out", out, "--json"], env);

    expect(run.status).toBe(0);
    const result = JSON.parse(run.stdout);
    expect(result).toMatchObject({ outcome: "fixed", attempts: 1, cost: { calls: 5 }, challenge: { rounds: 1 } });
    expect(Math.min(result.cost.usd, result.cost.input_tokens, result.cost.output_tokens)).toBeGreaterThan(0);
    expect(run.stderr).toMatch(/reproducing the issue[\s\S]*edit src\/cart.js[\s\S]*verdict: fixed/);
    expect(readdirSync(out)).toEqual(["cost.md", "journal.jsonl", "patch.diff", "report.md", "run.html"]);
    expect(cart.git("status", "--porcelain")).toBe("M src/cart.js");
    cart.git("checkout", ".");
    cart.git("apply", "--check", join(out, "patch.diff"));

    const replay = await runCli([
      "fix",
      cart.dir,
      "--issue",
      issue(),
      "--out",
      again,
      "--replay",
      join(out, "journal.jsonl"),
    ]);
    expect(replay.stdout).toMatch(/Verified[\s\S]*replayed from a recording[\s\S]*nothing was spent/);
    await runCli(["export", result.run, "--out", exported], env);
    for (const folder of [again, exported])
      expect(readFileSync(join(folder, "patch.diff"))).toEqual(readFileSync(join(out, "patch.diff")));
  });

  test("fixes an issue from its URL, and publishes only with --pr", async () => {
    const github = await startGitHub();
    onTestFinished(() => github.close());
    const repository = github.addRepository("acme/cart", { files: CART });
    const { url } = await repository.openIssue(CART_ISSUE);
    const { GHE_HOST, GHE_PROTOCOL } = github.env;
    const env = {
      ...(await model()).env,
      GHE_HOST,
      GHE_PROTOCOL,
      GITHUB_TOKEN: github.credentials.personalToken("maintainer"),
      FIX_ME_DATA: scratchFolder(),
    };

    expect((await runCli(["fix", url], env)).stdout).toContain("Fixes #1");
    expect(github.writes).toEqual([]);
    expect(JSON.parse((await runCli(["fix", url, "--pr", "--json"], env)).stdout).pull_request.number).toBe(2);
    expect(repository.pullRequests[0].comments[0].body).toContain("### Cost");
  });

  test("cleans up at Ctrl-C, says what was spent, and leaves no earlier patch behind", async () => {
    const [out, note] = [scratchFolder(), join(scratchFolder(), "note")];
    writeFileSync(join(out, "patch.diff"), "from an earlier run");
    const { env } = await model({ report: [bash(`sleep 600 & echo "$! $PWD" > ${note}; wait`, 600)] });
    const { child, ended } = startCli(
      ["fix", makeRepository(CART).dir, "--issue", issue(), "--out", out, "--json"],
      env,
    );
    await vi.waitUntil(() => existsSync(note) && readFileSync(note, "utf8").endsWith("\n"), 100_000);
    child.kill("SIGINT");

    const { status, stdout } = await ended;
    expect([status, JSON.parse(stdout).outcome, JSON.parse(stdout).cost.calls]).toEqual([1, "cancelled", 1]);
    expect(readdirSync(out)).not.toContain("patch.diff");
    const [pid, workTree] = readFileSync(note, "utf8").trim().split(" ");
    expect(existsSync(workTree)).toBe(false);
    await vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow(), 10_000);
  });

  test.each([
    ["an empty issue", () => ["--issue", file(" \n")], {}, /is empty.*first line/],
    ["a missing issue file", () => ["--issue", "nowhere.md"], {}, /nowhere.md cannot be read/],
    ["an issue in UTF-16", () => ["--issue", file(Buffer.from("\uFEFFTitle", "utf16le"))], {}, /Save it as UTF-8/],
    ["an endless issue", () => ["--issue", "/dev/zero"], {}, /over the limit/],
    ["no issue", () => [], {}, /needs --issue/],
    ["an unknown option", () => ["--isue", "x"], {}, /Did you mean --issue/],
    [
      "wrong settings",
      () => ["--issue", issue(), "--config", file("budget:\n  minuts: 3\n")],
      {},
      /line 2.*"budget.minutes"/,
    ],
    [
      "a file that is no journal",
      () => ["--issue", issue(), "--replay", file("{}\n")],
      {},
      /line 1: this is not a journal/,
    ],
    ["a newer journal", () => ["--issue", issue(), "--replay", file('{"version":99}\n')], {}, /newer Fix-Me/],
    ["an --out that is a file", () => ["--issue", issue(), "--out", file("")], {}, /cannot be written/],
    ["no key", () => ["--issue", issue()], { LLM_API_KEY: "", LLM_BASE_URL: "" }, /LLM_API_KEY/],
    ["no model", () => ["--issue", issue()], { LLM_MODEL: "" }, /LLM_MODEL/],
    [
      "no Docker",
      () => ["--issue", issue()],
      { FIX_ME_SANDBOX: "", DOCKER_HOST: `unix://${scratchFolder()}/none.sock` },
      /Docker.*FIX_ME_SANDBOX/s,
    ],
  ])("cannot start with %s, says why, and calls no model", async (_, args, env, message) => {
    const provider = await model();
    const run = await runCli(["fix", makeRepository(CART).dir, ...args()], { ...provider.env, ...env });
    expect(run.stderr).toMatch(message);
    expect(run.stderr).not.toContain("    at ");
    expect([run.status, run.stdout, provider.requests]).toEqual([2, "", []]);
  });
});

test("fix-me config prints the effective settings in a form that it reads back", async () => {
  const { dir } = makeRepository({ ".github/fix-me.yml": "budget:\n  minutes: 5\n" });
  const json = JSON.parse((await runCli(["config", "--json"], {}, dir)).stdout);
  expect(json).toMatchObject({
    label: "fix-me",
    budget: { minutes: 5, usd_per_issue: 2 },
    agents: { fixer: { steps: 60 } },
  });
  const yaml = (await runCli(["config"], {}, dir)).stdout;
  expect(JSON.parse((await runCli(["config", file(yaml), "--json"])).stdout)).toEqual(json);
});

test("fix-me locate ranks the file that the issue is about first", async () => {
  const { dir } = makeRepository({ ...CART, "src/tax.js": "export const rate = 0.2;\n" });
  const { stdout } = await runCli(["locate", dir, "--issue", issue(), "--json"]);
  expect(JSON.parse(stdout).files[0]).toEqual({ path: "src/cart.js", score: expect.any(Number) });
});
