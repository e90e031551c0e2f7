import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { type EvalOptions, evaluateFile } from "../../../src/app/cli/eval.js";
import { makeRepository, type TestRepository } from "../../support/git.js";
import type { Files } from "../../support/github/work-tree.js";
import { type FakeReply, type SeenRequest, startProvider } from "../../support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT, nodeTest } from "../../support/samples.js";
import { scratchFolder, testDockerEnv } from "../../support/sandboxes.js";
import { type Script, scripted } from "../../support/script.js";

/** Makes the commit that really fixed the cart, and gives the row that SWE-bench would have for it. */
export function fixInHistory(repository: TestRepository, alongside: Files = {}) {
  const base = repository.head;
  const fix = repository.commit(
    {
      "src/cart.js": `${CART["src/cart.js"].replace("sum + price)", "sum + price, 0)")}// LATER_CODE\n`,
      "test/cart.test.js": nodeTest({
        "adds prices": "assert.equal(total([1, 2]), 3);",
        "one price": "assert.equal(total([5]), 5);",
        "LATER_TEST is free": "assert.deepEqual([total([]), total([0, 4])], [0, 4]);",
      }),
      ...alongside,
    },
    "LATER_SUBJECT: an empty cart crashes",
  );
  return {
    fix,
    row: {
      instance_id: "acme__cart-1",
      repo: "acme/cart",
      base_commit: base,
      problem_statement: `${CART_ISSUE.title}\n${CART_ISSUE.body}`,
      hints_text: "LATER_HINT",
      patch: repository.git("diff", base, fix, "--", "src"),
      test_patch: repository.git("diff", base, fix, "--", "test"),
      FAIL_TO_PASS: JSON.stringify(["LATER_TEST is free"]),
      PASS_TO_PASS: ["adds prices", "one price"],
    },
  };
}

interface Sitting extends Partial<Omit<EvalOptions, "config">> {
  /** Null passes no --config. */
  config?: object | null;
  script?: Script;
  /** Answers first; what it leaves undefined goes to the script. */
  respond?(request: SeenRequest, stop: () => void): FakeReply | undefined;
  env?: NodeJS.ProcessEnv;
  terminal?: boolean;
}

/** An output folder and a data folder, in which `evaluate` can be run again and again. Only the model is scripted. */
export function evaluation(repository = makeRepository(CART)) {
  const folder = scratchFolder();
  const [out, file, settings] = [join(folder, "out"), join(folder, "rows.jsonl"), join(folder, "fix-me.yml")];
  symlinkSync(repository.dir, join(folder, "acme+cart"));

  async function evaluate(rows: object[], { config, script, respond, env, terminal, ...options }: Sitting = {}) {
    writeFileSync(file, rows.map((row) => JSON.stringify(row)).join("\n"));
    writeFileSync(settings, stringify({ search: { method: "none" }, challenge: { rounds: 0 }, ...config }));
    const stop = new AbortController();
    const model = scripted({ ...CART_SCRIPT, ...script });
    const provider = await startProvider((request) => respond?.(request, () => stop.abort()) ?? model(request));
    onTestFinished(provider.close);
    const stderr = Object.assign(new PassThrough(), { isTTY: terminal });
    const own = { FIX_ME_SANDBOX: "none", FIX_ME_DATA: join(folder, "data"), GITHUB_TOKEN: "" };
    const summary = await evaluateFile(
      file,
      { out, repos: folder, config: config === null ? undefined : settings, jobs: "1", grade: true, ...options },
      { env: { ...process.env, ...testDockerEnv(), ...provider.env, ...own, ...env }, stderr, signal: stop.signal },
    );
    return { ...summary, requests: provider.requests, log: (await stderr.end().toArray()).join("") };
  }

  const read = (path: string) => readFileSync(join(out, path), "utf8");
  const predictions = () => (read("predictions.jsonl").match(/.+/g) ?? []).map((line) => JSON.parse(line));
  const gradeOf = (id: string) => JSON.parse(read(`${id}/result.json`)).grade;
  return { repository, out, evaluate, read, predictions, gradeOf };
}
