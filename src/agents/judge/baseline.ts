import { jsonKey } from "../../core/hash.js";
import { parseJson } from "../../core/json.js";
import { code } from "../../core/markdown/safe.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { textOf } from "../../core/text.js";
import type { SuiteResult } from "../../core/verdict.js";
import { touchedFiles } from "../capture.js";
import type { Testbed } from "../context.js";
import { relatedTests } from "../runners/related.js";
import { runTests } from "../runners/run-tests.js";
import { selectTests } from "../runners/select.js";
import { TYPE_CHECKERS } from "../runners/type-report.js";
import { type CommandRun, inCleanRoom, runEach } from "./clean-room.js";

/** How tests behaved in two runs on the base. */
export interface NamedBaseline {
  kind: "named";
  command: string;
  runners: string[];
  cases: { id: string; file: string | null; status: TestCase["status"] | "flaky" }[];
  unloadable: (string | null)[];
  exitsCleanly: boolean;
  timeoutSeconds: number;
  scope: { ran: number; total: number } | null;
}

export type SuiteBaseline =
  | NamedBaseline
  | { kind: "exit-status"; command: string; passed: boolean; timeoutSeconds: number }
  | Extract<SuiteResult, { kind: "missing" }>;

type Measured = SuiteBaseline | { kind: "too-slow"; command: string; runners: string[] };

export interface ChecksBaseline {
  checks: CommandRun[];
  /** Paths that running them writes. */
  leftovers: string[];
}

/** Its checks begin with the builds. */
export interface WholeBaseline extends ChecksBaseline {
  suite: Measured;
}

/** Part of each cache key: raise it when what is cached changes shape. */
const FORMAT = 2;
/** A suite runs about five times in a run, and should leave most of `budget.minutes` to the agents. */
const SHARE_OF_MINUTES = 1 / 15;
const LEAST_SECONDS = 10;
const RELATED_FILES = [12, 4, 1];

/** What the existing tests and checks do on the base. Each figure is measured once for an environment, and cached. */
export class Baselines {
  readonly #pending = new Map<string, Promise<unknown>>();
  readonly #seconds: number;

  constructor(private readonly context: Testbed) {
    this.#seconds = Math.max(LEAST_SECONDS, Math.round(context.config.budget.minutes * 60 * SHARE_OF_MINUTES));
  }

  /** Apart from the suite, so that a reproduction can be checked without waiting for it. */
  async checks(): Promise<ChecksBaseline> {
    const { build, checks } = this.context.environment;
    if (checks.length === 0) return { checks: [], leftovers: [] };
    return this.#once([build, checks], () =>
      inCleanRoom(this.context, "", async (sandbox) => ({
        checks: await runEach(sandbox, checks, Math.ceil(this.#seconds / 2)),
        leftovers: await this.#leftoversIn(sandbox),
      })),
    );
  }

  /** The checks that a patch must keep passing. */
  async passingChecks(): Promise<string[]> {
    return (await this.checks()).checks.filter(({ passed }) => passed).map(({ command }) => command);
  }

  async whole(): Promise<WholeBaseline> {
    const { checks, leftovers } = await this.checks();
    const tests = await this.#tests();
    return { suite: tests.suite, checks: [...tests.checks, ...checks], leftovers: [...tests.leftovers, ...leftovers] };
  }

  /** The suite's command and runners. A run of it that was too slow may show them too, and is not repeated for this. */
  async runners(): Promise<{ command: string; runners: string[] } | null> {
    const { build, test } = this.context.environment;
    const key = this.#keyOf([build, { test }]);
    const { suite } =
      (await this.#cached<WholeBaseline>(`baseline/${key}`)) ??
      (await this.#cached<WholeBaseline>(`too-slow/${key}`)) ??
      (await this.#tests());
    return "runners" in suite ? suite : null;
  }

  /** Paths that running the tests and this reproduction writes, which are therefore not an agent's work. */
  async leftoversWith(reproduction: Reproduction | null): Promise<Set<string>> {
    return new Set([...(await this.whole()).leftovers, ...(reproduction?.leftovers ?? [])]);
  }

  /** The whole suite or, when that is too slow for the budget, as many tests related to these paths as fit. */
  async suiteFor(changed: string[]): Promise<SuiteBaseline> {
    const { suite } = await this.whole();
    if (suite.kind !== "too-slow") return suite;
    for (const limit of RELATED_FILES) {
      const { files, total } = await relatedTests(this.context.repository, this.context.base, changed, limit);
      const part = files.length > 0 ? await this.part(suite, files) : null;
      if (part?.kind === "named") return { ...part, scope: { ran: files.length, total } };
    }
    const reason = `${code(suite.command)} takes over ${this.#seconds} s, and no related part of it could be run. Raise \`budget.minutes\`, or set \`environment.test\` to a quicker command.`;
    return { kind: "missing", reason, output: "" };
  }

  /** Only these files of a suite; null when its command cannot be narrowed. */
  async part(suite: { command: string; runners: string[] }, files: string[]): Promise<Measured | null> {
    const command = await this.narrowed(suite, files);
    if (command === null) return null;
    return this.#once([this.context.environment.build, { part: command }], () =>
      inCleanRoom(this.context, "", (sandbox) => this.#twice(sandbox, command)),
    );
  }

  async narrowed(suite: { command: string; runners: string[] }, files: string[]): Promise<string | null> {
    const all = await this.context.repository.listFiles(this.context.base);
    return selectTests(
      suite,
      files,
      all.map(({ path }) => path),
    );
  }

  /** Waits until no sandbox of ours is left. The run's signal is what ends them. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#pending.values());
  }

  #tests(): Promise<WholeBaseline> {
    const { build, test } = this.context.environment;
    return this.#once([build, { test }], () =>
      inCleanRoom(this.context, "", async (sandbox, builds) => ({
        checks: builds,
        suite: test === null ? NO_COMMAND : await this.#twice(sandbox, test),
        leftovers: await this.#leftoversIn(sandbox),
      })),
    );
  }

  #keyOf(what: unknown[]): string {
    return jsonKey([FORMAT, this.context.environment.key, this.#seconds, what]);
  }

  async #cached<Result>(entry: string): Promise<Result | undefined> {
    return parseJson(textOf(await this.context.cache.get(entry))) as Result | undefined;
  }

  #once<Result extends ChecksBaseline | WholeBaseline | Measured>(
    what: unknown[],
    measure: () => Promise<Result>,
  ): Promise<Result> {
    const { cache, journal } = this.context;
    const key = this.#keyOf(what);
    const recall = async (): Promise<Result> => {
      const cached = await this.#cached<Result>(`baseline/${key}`);
      if (cached) return cached;
      const result = await measure();
      // What is too slow once may have met a busy machine.
      const doubtful = isTooSlow(result) && !(await cache.get(`too-slow/${key}`));
      const entry = `${doubtful ? "too-slow" : "baseline"}/${key}`;
      if (!couldNotRun(result)) await cache.put(entry, Buffer.from(JSON.stringify(result)));
      return result;
    };
    if (!this.#pending.has(key))
      this.#pending.set(key, journal.step("measure", `baseline/${key.slice(0, 12)}`, recall));
    return this.#pending.get(key) as Promise<Result>;
  }

  async #leftoversIn(sandbox: Sandbox): Promise<string[]> {
    return (await touchedFiles(sandbox, this.context.base)).map(({ path }) => path);
  }

  async #twice(sandbox: Sandbox, command: string): Promise<Measured> {
    const first = await runTests(sandbox, command, this.#seconds);
    if (first.exitCode === null) return { kind: "too-slow", command, runners: first.runners };
    // Generous, so that a busy machine is not mistaken for a patch that hangs.
    const timeoutSeconds = Math.ceil((4 * first.ms) / 1000) + 30;
    // A type checker ahead of a script says nothing of the tests that the script runs.
    if (first.runners.every((runner) => TYPE_CHECKERS.some((checker) => checker === runner)) && first.exitCode < 126) {
      return { kind: "exit-status", command, passed: first.exitCode === 0, timeoutSeconds };
    }
    const isEmpty =
      first.runners.length > 0 &&
      first.cases.length + first.loadErrors.length === 0 &&
      [0, 1, 5].includes(first.exitCode);
    if (!isEmpty && first.cases.every(({ status }) => status === "skipped")) {
      return {
        kind: "missing",
        reason: `No existing test ran on the base with ${code(command)}, so the patch may break something unseen.`,
        output: first.output,
      };
    }
    const second = isEmpty ? first : await runTests(sandbox, command, timeoutSeconds);
    return {
      kind: "named",
      command,
      runners: first.runners,
      cases: agreed(first, second),
      unloadable: first.loadErrors.map(({ file }) => file),
      exitsCleanly: first.exitCode === 0 && second.exitCode === 0,
      timeoutSeconds,
      scope: null,
    };
  }
}

const NO_COMMAND: SuiteBaseline = {
  kind: "missing",
  reason: "No command that runs the existing tests was found. Set `environment.test` in `.github/fix-me.yml`.",
  output: "",
};

/** What could not run, or not in time on a machine that may have been busy, may do so next time. It is not cached. */
function couldNotRun(result: ChecksBaseline | WholeBaseline | Measured): boolean {
  return "kind" in result ? result.kind === "missing" : "suite" in result && couldNotRun(result.suite);
}

function isTooSlow(result: ChecksBaseline | WholeBaseline | Measured): boolean {
  if ("kind" in result) return result.kind === "too-slow";
  return result.checks.some(({ timedOut }) => timedOut) || ("suite" in result && isTooSlow(result.suite));
}

function agreed(first: TestRun, second: TestRun): NamedBaseline["cases"] {
  const [one, two] = [first, second].map((run) => new Map(run.cases.map(({ id, status }) => [id, status])));
  const all = new Map([...first.cases, ...second.cases].map((each) => [each.id, each]));
  return [...all.values()].map(({ id, file, status }) => ({
    id,
    file,
    status: one?.get(id) === two?.get(id) ? status : "flaky",
  }));
}
