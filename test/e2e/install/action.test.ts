import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { type HostedIssue, MAINTAINER } from "../../support/github/index.js";
import { pullJson } from "../../support/github/shapes/pulls.js";
import { needs } from "../../support/needs.js";
import { CART, CART_ISSUE } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { textOf } from "../../support/script.js";
import { standIns } from "./rig.js";

const run = promisify(execFile);
const root = join(import.meta.dirname, "../../..");
const action = parse(readFileSync(join(root, "action.yml"), "utf8"));
const step = action.runs.steps.find(({ id }) => id === "fix");

/** Runs action.yml's own step as a runner would, with the job's token, which belongs to no user. */
async function runStep({ github, provider }: Awaited<ReturnType<typeof standIns>>, event: object) {
  const [workspace, temp] = [scratchFolder(), scratchFolder()];
  const inputs = {
    "github-token": github.credentials.installationToken(null).token,
    model: provider.env.LLM_MODEL,
    "api-key": provider.env.LLM_API_KEY,
    "base-url": provider.env.LLM_BASE_URL,
    out: action.inputs.out.default,
  };
  const given = Object.entries<string>(step.env).map(([name, text]) => [name, inputs[/inputs\.(\S+)/.exec(text)[1]]]);
  const files = Object.fromEntries(
    ["GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map((name) => [name, join(temp, name)]),
  );
  for (const [name, path] of Object.entries(files))
    writeFileSync(path, name === "GITHUB_EVENT_PATH" ? JSON.stringify(event) : "");
  const runner = { GITHUB_ACTION_PATH: root, GITHUB_SERVER_URL: github.url, FIX_ME_SANDBOX: "none", FIX_ME_DATA: temp };
  const env = { ...process.env, ...Object.fromEntries(given), ...files, ...runner };
  const { code = 0, stderr } = await run("bash", ["-eo", "pipefail", "-c", step.run], { cwd: workspace, env }).catch(
    (error) => error,
  );
  const lines = readFileSync(files.GITHUB_OUTPUT, "utf8").match(/.+/g) ?? [];
  const outputs = Object.fromEntries(lines.map((line) => line.split("=")));
  return { code, stderr, outputs, summary: readFileSync(files.GITHUB_STEP_SUMMARY, "utf8"), workspace };
}

function labelled(issue: HostedIssue, name = "fix-me", login = MAINTAINER) {
  issue.labels = [name];
  return {
    action: "labeled",
    label: { name },
    issue: issue.json(),
    repository: issue.repository.json(),
    sender: { login },
  };
}

test("a label in a workflow gives a pull request, outputs, a summary and the files, from the text that was labelled", async () => {
  const rig = await standIns();
  const repository = rig.github.addRepository("acme/cart", { files: CART, private: true });
  const issue = await repository.openIssue({ ...CART_ISSUE, title: 'total() of "$(touch ran)" `touch ran`' });
  const event = labelled(issue);
  issue.edit({ body: "Edited after the label." });

  const { code, stderr, outputs, summary, workspace } = await runStep(rig, event);
  expect(code, stderr).toBe(0);
  expect(outputs).toEqual({
    outcome: "fixed",
    "pull-request": "2",
    "pull-request-url": repository.pullRequests[0]?.url,
    "cost-usd": expect.stringMatching(/^0\.\d+$/),
    out: join(workspace, "fix-me-out"),
  });
  expect(Object.keys(outputs)).toEqual(Object.keys(action.outputs));
  expect(summary).toContain("an empty cart costs nothing");
  expect(readFileSync(join(outputs.out, "patch.diff"), "utf8")).toContain("sum + price, 0");
  expect(issue.comments).toHaveLength(1);
  expect(textOf(rig.provider.requests[0])).toContain("$(touch ran)");
  expect(textOf(rig.provider.requests[0])).not.toContain("Edited after");
  expect(existsSync(join(workspace, "ran"))).toBe(false);
  expect(action.runs.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
});

test("a triager's label, another label, a closed issue and another event spend and post nothing", async () => {
  const rig = await standIns();
  const repository = rig.github.addRepository("acme/cart", { files: CART });
  repository.roles.set("triager", "triage");
  const issue = await repository.openIssue(CART_ISSUE);
  const ignored = { code: 0, outputs: { outcome: "ignored" } };

  expect(await runStep(rig, labelled(issue, "fix-me", "triager"))).toMatchObject(ignored);
  expect(await runStep(rig, labelled(issue, "bug"))).toMatchObject(ignored);
  await issue.close();
  expect(await runStep(rig, labelled(issue))).toMatchObject({ ...ignored, summary: expect.stringContaining("closed") });
  expect(await runStep(rig, { ref: "refs/heads/main" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("[labeled]"),
  });
  expect([...rig.github.writes, ...rig.provider.requests]).toEqual([]);
});

test("a fork's pull request is verified with no model: a broken one fails the step, with annotations and no write", async () => {
  const rig = await standIns();
  const files = { ...CART, ".github/fix-me.yml": "evidence:\n  minutes: 0\n" };
  const repository = rig.github.addRepository("acme/cart", { files });
  const careless = { "src/cart.js": CART["src/cart.js"].replace("+ price)", "+ price, 1)") };
  const pull = await repository.openPullRequest({ files: careless, by: "stranger", fork: true });
  const event = { action: "opened", pull_request: pullJson(pull), repository: repository.json() };

  const { code, stderr, outputs, summary } = await runStep({ ...rig, provider: { ...rig.provider, env: {} } }, event);
  expect([code, outputs.outcome], stderr).toEqual([1, "broken"]);
  expect(summary).toContain(`**Broken.** The whole suite ran on ${pull.headCommit.slice(0, 7)}`);
  expect(stderr).toMatch(
    /^::stop-commands::(\S+)\n.*^::\1::\n::error file=test\/cart.test.js,line=5::[^\n]*adds prices[^\n]*%0A/ms,
  );
  expect(rig.github.writes).toEqual([]);
});

describe("actionlint", () => {
  needs("actionlint", "command -v actionlint");

  test("passes the project's workflow, and the manual's with action.yml", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, ".git"));
    cpSync(join(root, ".github"), join(folder, ".github"), { recursive: true });
    cpSync(join(root, "action.yml"), join(folder, "action.yml"));
    const [, example = ""] =
      /```yaml\n(name: Fix-Me\n.*?)```/s.exec(readFileSync(join(root, "docs/installing.md"), "utf8")) ?? [];
    expect(example).toContain("uses: OWNER/fix-me@");
    writeFileSync(join(folder, ".github/workflows/fix-me.yml"), example.replace(/OWNER\/fix-me@\S+/, "./"));
    const [, verifying = ""] =
      /```yaml\n(name: Verify\n.*?)```/s.exec(readFileSync(join(root, "docs/verifying.md"), "utf8")) ?? [];
    writeFileSync(join(folder, ".github/workflows/verify.yml"), verifying.replace(/OWNER\/fix-me@\S+/, "./"));
    expect(await run("actionlint", [], { cwd: folder }).catch((error) => error)).toEqual({ stdout: "", stderr: "" });
  });
});
