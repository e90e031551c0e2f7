import { judgeCandidate } from "../../../agents/judging/candidate.js";
import type { RunContext } from "../../../agents/loop/context.js";
import type { Assignment, Guidance, Hearing, Ruling } from "../../../agents/pipeline.js";
import { hearDispute } from "../../../agents/roles/dispute.js";
import type { Attempt } from "../../../core/attempt.js";
import { folded, paragraphs } from "../../../core/markdown/layout.js";
import { block, code, prose } from "../../../core/markdown/safe.js";
import type { Reproduction } from "../../../core/report.js";
import type { Capped } from "../../../core/spend.js";
import type { Baselines } from "../../../judge/baseline.js";
import { overlayTests } from "../../../judge/inline-tests/overlay.js";
import { patchOf, treeOf } from "../../../judge/trees.js";
import type { ReportFindings } from "../reuse-report.js";

export interface DisputeParties {
  baselines: Baselines;
  /** Freezes the revised reproduction, and gives the assignment that goes with it. */
  onRevised(revised: ReportFindings): Promise<Assignment>;
  onNote(note: string): void;
}

const CLAIM = "dispute/claim";
const HEADLINES: Record<Ruling["kind"], string> = {
  revised:
    "the reporter **revised** it. The revision fails on the base too, and is what the patch was judged by. Please check that it still asks for the right thing",
  upheld: "the reporter upheld it",
  unanswered: "the reporter gave no ruling or revision that counts, so it stands",
};

/** Holds a run to one dispute, however many attempts run side by side, and knows which assignment is in force. */
export class Dispute {
  #assignment: Assignment;
  #claim: string | undefined;
  #heard = false;
  /** The attempts that work to the first reproduction. */
  readonly #underFirst = new Set<number>();

  constructor(
    private readonly context: RunContext,
    private readonly first: Assignment,
    private readonly parties: DisputeParties,
  ) {
    this.#assignment = first;
    this.#claim = context.journal.find("dispute", CLAIM)?.path;
  }

  get assignment(): Assignment {
    return this.#assignment;
  }

  /** For an attempt that is about to begin: its way to dispute, unless that has been used. */
  offerTo(number: number): Guidance["dispute"] {
    const { reproduction } = this.first;
    if (this.#assignment === this.first) this.#underFirst.add(number);
    if (this.#heard || !reproduction) return undefined;
    return async (path, evidence) => {
      this.#claim ??= path;
      if (this.#claim !== path) return { kind: "spent", assignment: this.first };
      const hearing = await this.#hear(reproduction, path, evidence);
      if (hearing.kind === "revised") this.#underFirst.delete(number);
      return hearing;
    };
  }

  /** The attempt, judged again if its verdict was reached with a reproduction that has since been revised. */
  async upToDate(attempt: Attempt): Promise<Attempt> {
    const { number, verdict } = attempt;
    if (this.#assignment === this.first || !this.#underFirst.has(number) || !verdict.measurements) return attempt;
    const { context } = this;
    const { patch = "", files = [] } = this.first.reproduction ?? {};
    const undoing = { from: await treeOf(context, patch), to: context.base };
    const own = await overlayTests(context, await treeOf(context, verdict.patch), undoing, files);
    const candidate = {
      patch: await patchOf(context, own),
      keep: verdict.changes.map(({ path }) => path),
      leftOut: verdict.leftOut,
    };
    return {
      ...attempt,
      verdict: await judgeCandidate(context, this.#assignment.judging, `attempt/${number}/rejudged`, candidate),
    };
  }

  async #hear(reproduction: Reproduction, path: string, evidence: string): Promise<Hearing | Capped> {
    const { context, parties } = this;
    this.#heard = true;
    await context.journal.step("dispute", CLAIM, async () => ({ path, evidence }));
    const ruling = await hearDispute(context, parties.baselines, { ...this.first, reproduction }, evidence);
    if (ruling.kind === "capped") return ruling;
    const note = await this.#noteOn(ruling, reproduction, evidence);
    parties.onNote(note);
    if (ruling.kind === "revised")
      this.#assignment = await parties.onRevised({
        report: ruling.report,
        reproduction: ruling.reproduction,
        disputed: note,
      });
    return { ...ruling, assignment: this.#assignment };
  }

  async #noteOn(ruling: Ruling, disputed: Reproduction, evidence: string): Promise<string> {
    const details = [
      `**The fixer:**\n\n${prose(evidence, 1500)}`,
      ruling.kind !== "unanswered" && `**The reporter:**\n\n${prose(ruling.reason, 1500)}`,
      ruling.kind === "revised" && (await this.#change(disputed, ruling.reproduction)),
    ];
    return paragraphs(
      `The fixer disputed the reproduction, and ${HEADLINES[ruling.kind]}.`,
      folded("The dispute", paragraphs(...details)),
    );
  }

  async #change(before: Reproduction, after: Reproduction): Promise<string> {
    const { context } = this;
    const diff = await context.repository.diff(await treeOf(context, before.patch), await treeOf(context, after.patch));
    return paragraphs(
      diff.length > 0 && block(new TextDecoder().decode(diff), 4000, "diff"),
      before.command !== after.command && `Its command was ${code(before.command)}, and is now ${code(after.command)}.`,
    );
  }
}
