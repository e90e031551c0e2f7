import { challengePatch } from "../../../agents/challenge/challenger.js";
import { withChange } from "../../../agents/challenge/standing.js";
import type { JudgingContext, RunContext } from "../../../agents/loop/context.js";
import { diffOf, prompt } from "../../../agents/loop/prompts.js";
import type { Assignment, Pipeline } from "../../../agents/pipeline.js";
import type { Attempt } from "../../../core/attempt.js";
import {
  type Challenge,
  type ChallengeFinding,
  type ChallengeRound,
  isChange,
  type StandingChange,
  standingIn,
} from "../../../core/challenge.js";
import { code } from "../../../core/markdown/safe.js";
import type { Versions } from "../../../judge/inline-tests/overlay.js";
import { patchOf, treeOf } from "../../../judge/trees.js";
import { reasonToDoWithout } from "../search/doing-without.js";
import { type Contest, joinedAssignment, mendedBy, type Reproducible } from "./contest.js";

/** With less than this left, a challenge would be cut short. */
const LEAST_SECONDS = 30;

/** Holds a run's passing patch while it is challenged. The patch is only ever replaced by one that does better. */
export class Challenges {
  #attempt: Attempt;
  #assignment: Assignment;
  readonly #record: Challenge = { rounds: 0, findings: [], undone: null };
  #open: { contest: Contest; finding: ChallengeFinding } | null = null;
  /** Those of the last finding. */
  #testFiles: StandingChange["files"] = [];
  /** No further round is worth paying for. */
  #isOver = false;
  /** The fixer says that the change is what the issue asks for. That saves a search, and decides nothing. */
  #isIntended = false;

  constructor(
    private readonly context: RunContext,
    private readonly pipeline: Pipeline,
    passed: { attempt: Attempt; assignment: Assignment },
  ) {
    this.#attempt = passed.attempt;
    this.#assignment = passed.assignment;
  }

  /** The patch to deliver. A change of behaviour that stands takes its proof away. */
  get best(): Attempt {
    const { rounds, findings, undone } = this.#record;
    if (rounds === 0 && undone === null) return this.#attempt;
    const attempt = { ...this.#attempt, challenge: structuredClone(this.#record) };
    // No round follows a finding that stands, so only the last one can.
    const last = findings.at(-1);
    const cases = (last ? standingIn(last) : []).filter(isChange).map(({ id }) => id);
    if (!last || cases.length === 0) return attempt;
    const change = { cases, command: last.command, test: last.test, files: this.#testFiles };
    return { ...attempt, verdict: withChange(attempt.verdict, change) };
  }

  /** What `best` was judged by. */
  get assignment(): Assignment {
    return this.#assignment;
  }

  /** What further attempts must pass, when a change of behaviour stands that a search might mend. */
  get wanted(): Assignment | null {
    const open = this.#open;
    if (!open || this.#isOver || this.#isIntended || open.contest.verdict.result !== "fixed") return null;
    return standingIn(open.finding).some(isChange) ? open.contest.joined : null;
  }

  /** Challenges the patch for as many rounds as are left, after weighing these attempts at what is `wanted`. */
  async proceed(attempts: Attempt[] = []): Promise<void> {
    const { config, signal } = this.context;
    try {
      for (const attempt of attempts) await this.#weigh(attempt, `attempt/${attempt.number}/mended`);
      while (!this.#isOver && !this.#open && this.#record.rounds < config.challenge.rounds) await this.#round();
    } catch (error) {
      this.#record.undone = reasonToDoWithout(signal, error);
      this.#isOver = true;
    }
  }

  async #round(): Promise<void> {
    const { reproduction } = this.#assignment;
    const { number, verdict } = this.#attempt;
    // Where no case can be seen by name, no finding could be either.
    this.#isOver = true;
    if (!reproduction?.byName) return;
    const first = { ...this.#assignment, reproduction };
    const context = this.#contextFor(number);
    const path = `attempt/${number}/challenge/${this.#record.rounds + 1}`;
    const round = await context.journal.step("challenge", path, () => challenged(context, path, first, verdict.patch));
    if (round.kind === "undone") {
      this.#record.undone = round.reason;
      return;
    }
    this.#record.rounds++;
    if (round.kind === "clean") return;

    const { trial, summary } = round;
    const passed = { ...context, base: await treeOf(context, verdict.patch) };
    const tested = await treeOf(context, trial.patch);
    this.#testFiles = await filesOf(context, { from: passed.base, to: tested }, trial.files);
    const finding: ChallengeFinding = {
      summary,
      command: trial.command,
      test: diffOf(await patchOf(passed, tested), 6000),
      cases: trial.confirmed.map((each) => ({ ...each, state: "standing" })),
      answer: null,
    };
    this.#record.findings.push(finding);
    const joined = await joinedAssignment(context, `${path}/reproduction`, { first, trial }, trial.files);
    this.#open = { contest: { trial, verdict, first, joined }, finding };
    this.#isOver = false;

    const cases = trial.confirmed.slice(0, 6).map((each) => ({ ...each, isChange: isChange(each) }));
    const mend = await this.pipeline.attempt(context, joined, {
      number,
      path,
      intention: null,
      history: "",
      rework: {
        patch: trial.patch,
        requests: prompt("challenge", "requests", { summary, cases }),
        onIntended: () => {
          this.#isIntended = true;
        },
      },
    });
    const { intention, stopped } = this.#attempt;
    await this.#weigh({ ...mend, intention, stopped }, `${path}/mended`);
    if (standingIn(finding).length === 0) return;
    finding.answer = mend.summary?.trim() || null;
    if (mend.stopped?.kind === "capped")
      this.#record.undone = `${code(mend.stopped.cap.key)} left too little to mend it.`;
  }

  async #weigh(attempt: Attempt, path: string): Promise<void> {
    const open = this.#open;
    const mended = open && (await mendedBy(this.#contextFor(attempt.number), path, open, attempt));
    if (!open || !mended) return;
    // A fixer that was stopped while it mended its own patch has left the earlier words as the best there are.
    const earlier = attempt.number === this.#attempt.number ? this.#attempt : attempt;
    const words = { summary: attempt.summary ?? earlier.summary, title: attempt.title ?? earlier.title };
    this.#attempt = { ...attempt, ...words, verdict: mended.verdict };
    this.#assignment = mended.assignment;
    this.#record.undone = null;
    open.finding.cases = mended.cases;
    open.finding.answer = null;
    if (standingIn(open.finding).length > 0) return;
    this.#open = null;
    this.#isIntended = false;
  }

  #contextFor(attempt: number): RunContext {
    return { ...this.context, journal: this.context.journal.forAttempt(attempt) };
  }
}

/** A failure is a result too, so that a resumed run does without the challenge as the first did. */
async function challenged(
  context: RunContext,
  path: string,
  assignment: Reproducible,
  patch: string,
): Promise<ChallengeRound> {
  if (context.time.secondsLeft() < LEAST_SECONDS)
    return { kind: "undone", reason: `${code("budget.minutes")} left too little for it.` };
  try {
    return await challengePatch(context, `${path}/challenger`, { ...assignment, patch });
  } catch (error) {
    return { kind: "undone", reason: reasonToDoWithout(context.signal, error) };
  }
}

function filesOf(
  { repository }: JudgingContext,
  trees: Versions<string>,
  paths: string[],
): Promise<StandingChange["files"]> {
  const read = async (tree: string, path: string): Promise<string> =>
    Buffer.from((await repository.readFile(tree, path)) ?? []).toString("base64");
  return Promise.all(
    paths.map(async (path) => ({ path, from: await read(trees.from, path), to: await read(trees.to, path) })),
  );
}
