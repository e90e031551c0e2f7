import type { Environment } from "../core/environment.js";
import { jsonKey } from "../core/hash.js";
import { type EventData, type EventKind, fitsKind } from "../core/journal/events.js";
import { parseJson } from "../core/json.js";
import type { Reproduction } from "../core/report.js";
import type { TestRun } from "../core/test-run.js";
import { clip, textOf } from "../core/text.js";
import { runTests } from "../ecosystems/runners/run-tests.js";
import { type CommandRun, inCleanRoom, runCommand } from "./clean-room.js";
import type { Testbed } from "./testbed.js";
import { limitWithin } from "./time.js";
import { touchedFiles } from "./work-tree.js";

/** One run of a test command on the base. If it was stopped for time, it has the tests that had reported by then. */
export interface Baseline extends TestRun {
  command: string;
  builds: CommandRun[];
  /** Paths that the build and the tests wrote. */
  leftovers: string[];
}

/** Part of each cache key: raise it when what is cached changes shape. */
const FORMAT = 3;

/** What tests and checks do on the base. Each figure is measured once for an environment, and cached. */
export class Baselines {
  readonly #pending = new Map<string, Promise<unknown>>();
  readonly #done = new Set<string>();

  constructor(private readonly testbed: Testbed) {}

  /** A project's whole suite, for as long as a quick one may take. Null when it has no test command. */
  async suite(environment = this.testbed.environment): Promise<Baseline | null> {
    const { test } = environment;
    if (test === null) return null;
    const { quickSeconds } = this.testbed.time;
    const key = this.#suiteKey(environment);
    const measure = async (): Promise<Baseline> =>
      this.testbed.trials?.get(key) ?? this.#run(environment, test, quickSeconds);
    // That a suite is slow is worth keeping, unless it was stopped early because the run was out of time.
    const isWorthKeeping = (run: Baseline): boolean =>
      (run.exitCode === null && run.ms >= 900 * quickSeconds) || isTelling(run);
    return this.#once("base-tests", key, measure, isWorthKeeping);
  }

  /** The suite as the trial of a recipe, which then serves the rest of the run as its baseline. */
  async trial(): Promise<Baseline | null> {
    const run = await this.suite();
    if (run) this.testbed.trials?.set(this.#suiteKey(this.testbed.environment), run);
    return run;
  }

  /** Whether `suite` would answer without a wait. */
  async hasSuite(environment = this.testbed.environment): Promise<boolean> {
    const key = this.#suiteKey(environment);
    const { trials, cache } = this.testbed;
    return this.#done.has(key) || Boolean(trials?.has(key) || (await cache.get(`baseline/${key}`)));
  }

  /** Any other test command, such as one for part of the suite. */
  part(environment: Environment, command: string, seconds: number): Promise<Baseline> {
    return this.#once(
      "base-tests",
      keyOf(environment, { part: command }),
      () => this.#run(environment, command, seconds),
      isTelling,
    );
  }

  /** A second run, to see whether the first still holds. It is made once in each of the app's runs, and never cached. */
  again(environment: Environment, command: string, seconds: number): Promise<Baseline> {
    const measure = (): Promise<Baseline> => this.#run(environment, command, seconds);
    return this.#once("base-tests", keyOf(environment, { again: command }), measure, () => false);
  }

  /** A linter or a type checker, after the build. */
  check(environment: Environment, command: string): Promise<CommandRun> {
    const { signal, time } = this.testbed;
    const measure = (): Promise<CommandRun> =>
      inCleanRoom({ environment, signal }, "", (sandbox) => runCommand(sandbox, command, time.quickSeconds / 2));
    return this.#once("base-check", keyOf(environment, { check: command }), measure, ({ timedOut }) => !timedOut);
  }

  async builds(environment: Environment): Promise<CommandRun[]> {
    const { signal } = this.testbed;
    const measure = (): Promise<CommandRun[]> => inCleanRoom({ environment, signal }, "", async (_, builds) => builds);
    const allPass = (builds: CommandRun[]): boolean => builds.every(({ passed }) => passed);
    return (
      (await this.suite(environment))?.builds ??
      this.#once("base-builds", keyOf(environment, "builds"), measure, allPass)
    );
  }

  /** Paths that running the tests and this reproduction writes, which are therefore not an agent's work. */
  async leftoversWith(reproduction: Reproduction | null): Promise<Set<string>> {
    return new Set([...((await this.suite())?.leftovers ?? []), ...(reproduction?.leftovers ?? [])]);
  }

  /** Waits until no sandbox of ours is left. The run's signal is what ends them. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#pending.values());
  }

  #run(environment: Environment, command: string, seconds: number): Promise<Baseline> {
    const { base, signal, time } = this.testbed;
    return inCleanRoom({ environment, signal }, "", async (sandbox, builds) => {
      const run = await runTests(sandbox, command, limitWithin(time, seconds));
      return {
        ...run,
        command,
        builds,
        cases: run.cases.map(({ id, file, status, isGroup }) => ({ id, file, status, isGroup })),
        output: clip(run.output, 4000),
        leftovers: (await touchedFiles(sandbox, base)).map(({ path }) => path),
      };
    });
  }

  #suiteKey(environment: Environment): string {
    return keyOf(environment, { suite: environment.test, seconds: this.testbed.time.quickSeconds });
  }

  async #once<Kind extends EventKind>(
    kind: Kind,
    key: string,
    measure: () => Promise<EventData<Kind>>,
    isWorthKeeping: (result: EventData<Kind>) => boolean,
  ): Promise<EventData<Kind>> {
    const { cache, journal } = this.testbed;
    const recall = async (): Promise<EventData<Kind>> => {
      const cached = parseJson(textOf(await cache.get(`baseline/${key}`)));
      if (fitsKind(cached, kind)) return cached;
      const result = await measure();
      if (isWorthKeeping(result)) await cache.put(`baseline/${key}`, Buffer.from(JSON.stringify(result)));
      return result;
    };
    const step = (): Promise<EventData<Kind>> => journal.step(kind, `baseline/${key.slice(0, 12)}`, recall);
    if (!this.#pending.has(key)) {
      this.#pending.set(
        key,
        step().finally(() => this.#done.add(key)),
      );
    }
    // Only the first caller measures. Once it has, the journal holds the answer for all.
    await this.#pending.get(key);
    return step();
  }
}

function keyOf({ key, build }: Environment, what: unknown): string {
  return jsonKey([FORMAT, key, build, what]);
}

/** A run that died, or in which nothing passed, may go better next time, and is not cached. */
function isTelling({ exitCode, finished, cases, builds }: Baseline): boolean {
  const hasPassed = exitCode === 0 || cases.some(({ status }) => status === "passed");
  return exitCode !== null && finished && hasPassed && builds.every(({ passed }) => passed);
}
