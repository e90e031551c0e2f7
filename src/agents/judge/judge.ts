import { code } from "../../core/markdown/safe.js";
import type { FileChange } from "../../core/ports/repository.js";
import type { Patch, Reproduction } from "../../core/report.js";
import { decide, type Finding, sharesOf, type Verdict } from "../../core/verdict.js";
import { withChangeset } from "../changeset.js";
import type { RunContext } from "../context.js";
import { patchOf, treeOf } from "../trees.js";
import type { Baselines } from "./baseline.js";
import { withOriginalTests } from "./changed-tests.js";
import { measure } from "./measure.js";
import { protection } from "./protected.js";
import { emptiness, objectionTo, scratchAmong } from "./screen.js";

export interface Candidate {
  patch: Patch;
  /** New files that its author insists on, however much they look like scratch. */
  keep: string[];
}

/** The verdict on a patch that is not worth running. */
export function rejection({ base }: RunContext, finding: Finding): Verdict {
  return { result: "failed", findings: [finding], patch: "", tree: base, changes: [], leftOut: [], evidence: null };
}

/** Decides what a candidate is worth, from tests that it runs itself. No word of a model enters into it. */
export class Judge {
  readonly #seen = new Map<string, Promise<Verdict>>();

  constructor(
    private readonly context: RunContext,
    private readonly baselines: Baselines,
    private readonly reproduction: Reproduction | null,
    /** One line on the issue, for a changeset; null adds none. */
    private readonly title: string | null,
    /** The tree that the agent began with. What it holds already is tested, but never screened or left out. */
    private readonly start = context.base,
  ) {}

  leftovers(): Promise<Set<string>> {
    return this.baselines.leftoversWith(this.reproduction);
  }

  judge(path: string, candidate: Candidate): Promise<Verdict> {
    return this.context.journal.step("verdict", path, () => this.#withoutScratch(candidate));
  }

  rejected(finding: Finding): Verdict {
    return rejection(this.context, finding);
  }

  async #withoutScratch({ patch, keep }: Candidate): Promise<Verdict> {
    const { start } = this;
    const { repository } = this.context;
    const tree = await treeOf(this.context, patch);
    const meant = [...keep, ...(this.reproduction?.files ?? [])];
    const changes = await repository.changes(start, tree);
    const { plainly, perhaps } = await scratchAmong({ ...this.context, base: start }, tree, changes);
    // A tracked file that the tests or checks rewrite may have been edited on purpose as well.
    const leftovers = await this.leftovers();
    const rewritten = changes.map(({ path }) => path).filter((path) => leftovers.has(path));

    const without = async (paths: string[]): Promise<Verdict> => {
      const leftOut = paths.filter((path) => !meant.includes(path));
      const verdict = await this.#withFrozenReproduction(await repository.overlay(tree, start, leftOut));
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
    const { reproduction, baselines, title, start } = this;
    const { repository, base, signal } = this.context;
    const since = async (from: string): Promise<FileChange[]> =>
      (await repository.changes(from, proposed)).filter(({ path }) => !reproduction?.files.includes(path));
    const own = await since(start);
    const objection =
      emptiness(await since(base), reproduction !== null) ??
      (await objectionTo({ ...this.context, base: start }, proposed, own));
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
    const tree = title === null ? resolved : await withChangeset(context, resolved, title);
    const changes = await repository.changes(base, tree);
    const patch = await patchOf(context, tree);
    // Only now is all of the patch known, lockfiles included. It is kept, since a person may want to apply it.
    const touched = (await repository.changes(start, tree)).map(({ path }) => path);
    const forbidden = protection(context.config, touched);
    if (forbidden) return { ...this.rejected({ text: forbidden }), patch, tree, changes };

    const suite = await baselines.suiteFor(changes.map(({ path }) => path));
    const subject = { tree, patch, changes, reproduction, whole: await baselines.whole(), suite };

    const { outputs, ...measured } = await measure(context, baselines, subject);
    const leftOut = outputs.filter((path) => own.some((change) => change.path === path));
    if (leftOut.length > 0) {
      const verdict = await this.#once(await repository.overlay(proposed, start, leftOut));
      return { ...verdict, leftOut: [...verdict.leftOut, ...leftOut] };
    }

    const first = { ...measured, testChanges: [], needChangedTests: [], failedSetup: environment.failedSetup };
    const evidence = await withOriginalTests(context, baselines, subject, first);
    return { ...decide(evidence), patch, tree, changes, leftOut, evidence };
  }
}
