import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { configSchema } from "../../src/core/config/schema.js";
import { commitFiles, runGit } from "../../test/support/github/work-tree.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../test/support/samples.js";
import { type Call, instantModel } from "./instant-model.js";
import type { Subject } from "./timed-run.js";

const config = configSchema.parse({ environment: { test: "node --test" }, agents: { fixer: { steps: 10_000 } } });

function moduleOf(number: number): string {
  const functions = Array.from({ length: 40 }, (_, each) => `part${number}_${each}`);
  return functions
    .map((name) => `export function ${name}(items) {\n  return items.map(() => "${name}");\n}\n`)
    .join("");
}

/** The tests' sample among so many other modules, with a fixer that runs so many commands before it mends it. */
export function cartIn(folder: string, { files, steps }: { files: number; steps: number }): Subject {
  const dir = join(folder, `cart-${files}-${steps}`);
  mkdirSync(dir);
  runGit(dir, "init");
  const modules = Array.from({ length: files }, (_, number) => [`src/${number % 50}/m${number}.js`, moduleOf(number)]);
  commitFiles(dir, { ...CART, ...Object.fromEntries(modules) }, "Start");

  const callsOf = (replies: object[]): Call[] =>
    (replies as { calls: { name: string; arguments: object }[] }[]).flatMap(({ calls }) =>
      calls.map((call): Call => [call.name, call.arguments]),
    );
  const looking = Array.from({ length: steps }, (_, step): Call => ["bash", { command: `seq ${step} ${step + 500}` }]);
  const scripts: Record<string, Call[]> = {
    submit_report: callsOf(CART_SCRIPT.report),
    submit_patch: [...looking, ...callsOf(CART_SCRIPT.patch)],
    submit_challenge: callsOf(CART_SCRIPT.challenge),
  };
  return {
    dir,
    issue: CART_ISSUE,
    config,
    model: instantModel((submit) => scripts[submit] ?? []),
  };
}
