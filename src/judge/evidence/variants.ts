import { dataOf } from "../../core/journal/events.js";
import { code } from "../../core/markdown/safe.js";
import type { Measurements } from "../../core/measurements.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Reproduction } from "../../core/report.js";
import type { TestRun } from "../../core/test-run.js";
import type { Verdict } from "../../core/verdict.js";
import { evidenceRulesFor } from "../../ecosystems/ecosystems.js";
import { recordLines } from "../../ecosystems/runners/coverage/coverage.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import { TYPE_CHECKERS } from "../../ecosystems/runners/type-checkers/report.js";
import type { CommandRun } from "../clean-room.js";
import { projectsOf } from "../projects.js";
import type { Testbed } from "../testbed.js";
import { unlikeCheckout } from "../work-tree.js";
import { inRoomUntilSignal } from "./room.js";
import { type PlannedCommand, type PlannedProject, planOf, ranAllTests } from "./test-plan.js";

/** The lines that ran, by file. */
export type RanLines = Map<string, Set<number>>;

/** The tests cannot answer what was asked. The message is a clause that says why. */
export class Unmeasurable extends Error {}

const SLACK_SECONDS = 15;

/** Runs the judge's tests again on the judged tree, or on one that differs a little. Each run has a clean sandbox. */
export class Variants {
  #plan: PlannedProject[] | undefined;
  #coverage: Promise<RanLines | null> | undefined;
  /** How long each command took, of those that were seen to go as they did for the judge. */
  readonly #ms = new Map<string, number>();
  /** Checks that were seen not to start a type checker. */
  readonly #linters = new Set<string>();

  constructor(
    private readonly verdict: Pick<Verdict, "tree" | "changes">,
    private readonly measurements: Measurements,
    private readonly reproduction: Reproduction | null,
  ) {}

  /**
   * Null when the tests do not pass while they are watched. No further command runs once `isEnough`. It is measured
   * once, for the first caller.
   */
  coverage(testbed: Testbed, paths: string[], isEnough: (ran: RanLines) => boolean): Promise<RanLines | null> {
    this.#coverage ??= this.#measureCoverage(testbed, paths, isEnough);
    return this.#coverage;
  }

  /** Whether, with one file changed or removed, the code still compiles and every test goes as it did. */
  async goesUnnoticed(testbed: Testbed, path: string, content: Uint8Array | null): Promise<boolean> {
    const { repository } = testbed;
    const tree = await repository.write(this.verdict.tree, new Map([[path, content]]));
    const judged = (await repository.listFiles(this.verdict.tree)).filter((entry) => entry.path === path);
    const isUnnoticed = await this.#holdsEverywhere(testbed, tree, async (sandbox, project) => {
      for (const planned of project.commands) {
        if (planned.endsAlike(await this.#run(testbed, sandbox, planned))) continue;
        await this.#requireSteady(testbed, project, planned);
        return false;
      }
      // A build has written the file back as it was, so the tests never saw the change.
      if ((await unlikeCheckout(sandbox, judged)).length === 0) return false;
      return !evidenceRulesFor(path)?.typedApart?.test(path) || this.#typesHold(testbed, sandbox, project);
    });
    if (isUnnoticed) this.requireAllTests();
    return isUnnoticed;
  }

  /** Whether every test goes as it did with these files changed, whatever else the commands make of them. */
  async passesTests(testbed: Testbed, files: Map<string, Uint8Array>): Promise<boolean> {
    const tree = await testbed.repository.write(this.verdict.tree, files);
    return this.#holdsEverywhere(testbed, tree, async (sandbox, { commands }) => {
      for (const planned of commands) if (!planned.testsAlike(await this.#run(testbed, sandbox, planned))) return false;
      return true;
    });
  }

  /** One test can show that a line is run or needed. It takes all of them to show that it is not. */
  requireAllTests(): void {
    if (!ranAllTests(this.measurements)) throw new Unmeasurable("not all of the existing tests could run");
  }

  /** A command that goes otherwise even with no change has not noticed one. */
  async #requireSteady(testbed: Testbed, { environment }: PlannedProject, planned: PlannedCommand): Promise<void> {
    if (this.#ms.has(planned.command)) return;
    const run = await inRoomUntilSignal(testbed, environment, this.verdict.tree, (sandbox) =>
      this.#run(testbed, sandbox, planned),
    );
    if (!planned.endsAlike(run)) throw new Unmeasurable("the tests did not give the same results twice");
  }

  async #measureCoverage(
    testbed: Testbed,
    paths: string[],
    isEnough: (ran: RanLines) => boolean,
  ): Promise<RanLines | null> {
    const ran: RanLines = new Map(paths.map((path) => [path, new Set()]));
    const passed = await this.#holdsEverywhere(testbed, this.verdict.tree, async (sandbox, { commands }) => {
      const recorder = await recordLines(sandbox, paths);
      for (const planned of commands) {
        const run = await this.#run(testbed, sandbox, planned, recorder.recording(planned.command));
        if (!planned.testsAlike(run)) return false;
        for (const { path, line } of await recorder.read()) ran.get(path)?.add(line);
        if (isEnough(ran)) break;
      }
      return true;
    });
    return passed ? ran : null;
  }

  async #holdsEverywhere(
    testbed: Testbed,
    tree: string,
    holds: (sandbox: Sandbox, project: PlannedProject) => Promise<boolean>,
  ): Promise<boolean> {
    const isBroken = ({ command, passed }: CommandRun): boolean =>
      !passed && !this.measurements.checks.some((check) => check.command === command && check.after === false);
    for (const project of await this.#projects(testbed)) {
      const held = await inRoomUntilSignal(
        testbed,
        project.environment,
        tree,
        async (sandbox, builds) => !builds.some(isBroken) && holds(sandbox, project),
      );
      if (!held) return false;
    }
    return true;
  }

  async #projects(testbed: Testbed): Promise<PlannedProject[]> {
    if (this.#plan) return this.#plan;
    const { tree, changes } = this.verdict;
    const ready = await projectsOf(testbed, tree, this.reproduction?.files ?? []);
    if (ready.kind === "failed") throw new Unmeasurable(`${code(ready.step.command)} failed`);
    const changed = changes.filter(({ status }) => status !== "deleted").map(({ path }) => path);
    this.#plan = planOf(ready.projects, this.measurements, this.reproduction, changed);
    return this.#plan;
  }

  /** A change may make the tests hang, which counts as being noticed once they have had several times their usual time. */
  async #run(testbed: Testbed, sandbox: Sandbox, planned: PlannedCommand, command = planned.command): Promise<TestRun> {
    const onBase = dataOf(testbed.journal.events, "base-tests").find(
      (run) => run.command === command && run.exitCode !== null,
    );
    const usual = this.#ms.get(planned.command) ?? onBase?.ms;
    const seconds = usual === undefined ? planned.mostSeconds : (3 * usual) / 1000 + SLACK_SECONDS;
    const run = await runTests(sandbox, command, seconds ?? testbed.time.secondsLeft() + 1);
    if (planned.testsAlike(run)) this.#ms.set(planned.command, Math.max(run.ms, usual ?? 0));
    return run;
  }

  async #typesHold({ time }: Testbed, sandbox: Sandbox, { checks }: PlannedProject): Promise<boolean> {
    for (const command of checks.filter((each) => !this.#linters.has(each))) {
      const { runners, exitCode } = await runTests(sandbox, command, time.secondsLeft() + 1);
      const checksTypes = TYPE_CHECKERS.some((checker) => runners.includes(checker));
      if (checksTypes && exitCode !== 0) return false;
      if (!checksTypes && exitCode === 0) this.#linters.add(command);
    }
    return true;
  }
}
