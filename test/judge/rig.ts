import { onTestFinished } from "vitest";
import { createServices } from "../../src/app/wiring.js";
import { Journal } from "../../src/core/journal/journal.js";
import type { Sandboxes } from "../../src/core/ports/sandbox.js";
import type { Reproduction } from "../../src/core/report.js";
import { Baselines } from "../../src/judge/baseline.js";
import { decide } from "../../src/judge/decide.js";
import { measure } from "../../src/judge/measure.js";
import { projectsOf } from "../../src/judge/projects.js";
import type { TestTime } from "../../src/judge/time.js";
import { patchOf } from "../../src/judge/trees.js";
import { type Choices, prepare } from "../environment/rig.js";
import { makeRepository, type TestRepository } from "../support/git.js";
import { CART, EMPTY_CART_TEST } from "../support/samples.js";
import { scratchFolder, testDockerEnv } from "../support/sandboxes.js";

type Texts = Record<string, string>;

export const MENDED_CART = CART["src/cart.js"].replace("sum + price)", "sum + price, 0)");
const quiet = { info() {}, warn() {}, error() {} };

export interface Judging {
  /** Over the cart. */
  files?: Texts;
  /** Over the right fix and its test. */
  change?: Texts;
  settings?: Choices["settings"];
  time?: Partial<TestTime>;
}

/** A command that has next to no time gets nowhere, however late a busy machine is to stop it. */
function stallingBriefCommands(sandboxes: Sandboxes): Sandboxes {
  return {
    ...sandboxes,
    async start(options) {
      const sandbox = await sandboxes.start(options);
      const run = sandbox.run.bind(sandbox);
      sandbox.run = (command, limits) => run(limits.timeoutSeconds < 0.01 ? "sleep 600" : command, limits);
      return sandbox;
    },
  };
}

/** A repository's last commit, set up for the judge. */
export async function testbedOf(project: TestRepository, { settings, time }: Judging = {}) {
  const { repository, head: base } = project;
  const env = { ...process.env, ...testDockerEnv(), FIX_ME_SANDBOX: "none", FIX_ME_DATA: scratchFolder() };
  const services = await createServices({ ...env, LLM_BASE_URL: "http://127.0.0.1:1/v1" }, quiet);
  const done = new AbortController();
  const testbed = {
    time: { quickSeconds: 200, secondsLeft: () => 2000, ...time },
    journal: new Journal([], async () => {}),
    signal: done.signal,
    repository,
    base,
    environment: await prepare(stallingBriefCommands(services.sandboxes), project, { settings, signal: done.signal }),
    cache: services.cacheFor("cart"),
    syntax: services.syntax,
  };
  const baselines = new Baselines(testbed);
  onTestFinished(() => {
    done.abort();
    return baselines.settled();
  });
  return { testbed, baselines };
}

/** Measures a change to the cart and decides on it, with real git, sandboxes and tests, and no model. */
export async function judged({ files, change, settings, time }: Judging) {
  const { testbed, baselines } = await testbedOf(makeRepository({ ...CART, ...files }), { settings, time });
  const { repository, base } = testbed;

  const written = (tree: string, texts: Texts) =>
    repository.write(tree, new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)])));
  const tested = await written(base, { "test/empty.test.js": EMPTY_CART_TEST });
  const reproduction: Reproduction = {
    patch: await patchOf(testbed, tested),
    files: ["test/empty.test.js"],
    command: "node --test test/empty.test.js",
    timeoutSeconds: 200,
    byName: true,
    failing: ["test/empty.test.js::an empty cart costs nothing"],
    unfinished: [],
    others: [],
    passing: [],
    output: "",
    failedChecks: [],
    leftovers: [],
  };
  const ready = await projectsOf(
    testbed,
    await written(tested, { "src/cart.js": MENDED_CART, ...change }),
    reproduction.files,
  );
  if (ready.kind === "failed") throw new Error(ready.step.output);
  const { tree, projects } = ready;
  const subject = {
    tree,
    projects,
    reproduction,
    patch: await patchOf(testbed, tree),
    changes: await repository.changes(base, tree),
  };
  // As in a run, the base goes first, while the agents work.
  await baselines.suite();
  const { measurements } = await measure(testbed, baselines, subject);
  const { result, findings } = decide(measurements);
  return {
    measurements,
    suite: measurements.suites[0],
    said: `${result}: ${findings.map(({ text }) => text).join(" ")}`,
  };
}
