import { code } from "../../core/markdown/safe.js";
import type { Patch, Reproduction } from "../../core/report.js";
import { decide, type Finding, sharesOf, type Verdict } from "../../core/verdict.js";
import { withChangeset } from "../changeset.js";
import type { RunContext } from "../context.js";
import { patchOf, treeOf } from "../trees.js";
import type { Baselines } from "./baseline.js";
import { withOriginalTests } from "./changed-tests.js";
import { measure } from "./measure.js";
import { objectionTo, scratchAmong } from "./screen.js";

export interface Candidate {
  patch: Patch;
  /** New files that its author insists on, however much they look like scratch. */
  keep: string[];
}

/** Decides what a candidate is worth, from tests that it runs itself. No word of a model enters into it. */
export class Judge {
  readonly #seen = new Map<string, Promise<Verdict>>();

  constructor(
    private readonly context: RunContext,
    private readonly baselines: Baselines,
    private readonly reproduction: Reproduction | null,
    /** One line on the issue, for a changeset. */
    private readonly title: string,
  ) {}

  /** Paths that running the tests writes, which are therefore not a fixer's work. */
  async leftovers(): Promise<Set<string>> {
    return new Set([...(await this.baselines.whole()).leftovers, ...(this.reproduction?.leftovers ?? [])]);
  }

  judge(path: string, candidate: Candidate): Promise<Verdict> {
    return this.context.journal.step("verdict", path, () => this.#withoutScratch(candidate));
  }

  rejected(finding: Finding): Verdict {
    return {
      result: "failed",
      findings: [finding],
      patch: "",
      tree: this.context.base,
      changes: [],
      leftOut: [],
      evidence: null,
    };
  }

  async #withoutScratch({ patch, keep }: Candidate): Promise<Verdict> {
    const { repository, base } = this.context;
    const tree = await treeOf(this.context, patch);
    const meant = [...keep, ...(this.reproduction?.files ?? [])];
    const changes = await repository.changes(base, tree);
    const { plainly, perhaps } = await scratchAmong(this.context, tree, changes);
    // A tracked file that the tests or checks rewrite may have been edited on purpose as well.
    const leftovers = await this.leftovers();
    const rewritten = changes.map(({ path }) => path).filter((path) => leftovers.has(path));

    const without = async (paths: string[]): Promise<Verdict> => {
      const leftOut = paths.filter((path) => !meant.includes(path));
      const verdict = await this.#withFrozenReproduction(await repository.overlay(tree, base, leftOut));
      return { ...verdict, leftOut: [...verdict.leftOut, ...leftOut] };
    };
    const leanest = await without([...plainly, ...perhaps, ...rewritten]);
    for (const paths of leanest.result === "failed" ? [plainly, []] : []) {
      const fuller = await without(paths);
      if (fuller.result !== "failed") return fuller;
    }
    return leanest;
  }

  async #withFrozenReproduction(tree: string): Promise<Verdict> {
    const { repository, base } = this.context;
    if (!this.reproduction) return this.#once(tree);
    const frozen = await treeOf(this.context, this.reproduction.patch);
    const verdict = await this.#once(await repository.overlay(tree, frozen, this.reproduction.files));
    if (verdict.result !== "failed" || sharesOf(verdict).f2p < 1) return verdict;

    // The reproduction may share its file with an old test that had to change. Then the fixer's version of it is tried.
    const added = (await repository.changes(base, frozen)).filter(({ status }) => status === "added");
    const own = await this.#once(
      await repository.overlay(
        tree,
        frozen,
        added.map(({ path }) => path),
      ),
    );
    return own.result === "unverified" ? own : verdict;
  }

  #once(tree: string): Promise<Verdict> {
    const verdict = this.#seen.get(tree) ?? this.#verdictOn(tree);
    this.#seen.set(tree, verdict);
    return verdict;
  }

  async #verdictOn(proposed: string): Promise<Verdict> {
    const { reproduction, baselines } = this;
    const { repository, base, signal } = this.context;
    const own = (await repository.changes(base, proposed)).filter(({ path }) => !reproduction?.files.includes(path));
    const objection = await objectionTo(this.context, proposed, own, reproduction !== null);
    if (objection) return this.rejected({ text: objection });

    const dependencies = await this.context.environment.withDependencies(proposed, signal);
    if (dependencies.kind === "failed") {
      return this.rejected({
        text: `Its dependencies could not be installed with ${code(dependencies.step.command)}.`,
        output: dependencies.step.output,
      });
    }
    const { environment, tree: resolved } =
      dependencies.kind === "resolved" ? dependencies : { ...this.context, tree: proposed };
    const context = { ...this.context, environment };
    const tree = await withChangeset(context, resolved, this.title);
    const changes = await repository.changes(base, tree);
    const suite = await baselines.suiteFor(changes.map(({ path }) => path));
    const patch = await patchOf(context, tree);
    const subject = { tree, patch, changes, reproduction, whole: await baselines.whole(), suite };

    const { outputs, ...measured } = await measure(context, subject);
    const leftOut = outputs.filter((path) => own.some((change) => change.path === path));
    if (leftOut.length > 0) {
      const verdict = await this.#once(await repository.overlay(proposed, base, leftOut));
      return { ...verdict, leftOut: [...verdict.leftOut, ...leftOut] };
    }

    const first = { ...measured, testChanges: [], needChangedTests: [], failedSetup: environment.failedSetup };
    const evidence = await withOriginalTests(context, baselines, subject, first);
    return { ...decide(evidence), patch, tree, changes, leftOut, evidence };
  }
}
