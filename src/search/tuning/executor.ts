import type { NamedTask, Problem } from "./problem.js";
import type { MeasuredConfiguration } from "./scores.js";

/** Runs trials within the budget, and counts what they cost. */
export class TrialExecutor<Mined extends NamedTask> {
  trials = 0;
  usd = 0;
  outOfMoney = false;
  readonly dropped = new Set<NamedTask>();

  constructor(private readonly problem: Pick<Problem<Mined>, "budget" | "trial">) {}

  /** How many more trials can be expected to fit beside these; below 0 when they themselves do not. */
  room(aside: { trials: number; usd: number }): number {
    const { budget } = this.problem;
    const spare = budget.usd - budget.mostUsdPerTrial - this.usd - aside.usd;
    if (spare < 0) return -1;
    const paidFor = this.usd > 0 ? Math.floor(spare / (this.usd / this.trials)) : budget.trials;
    return Math.min(budget.trials - this.trials - aside.trials, paidFor);
  }

  /** Runs the task for each configuration that has not run it. True if all of them now have a measure of it. */
  async run(task: Mined, candidates: MeasuredConfiguration[], phase: "race" | "holdout"): Promise<boolean> {
    const { budget, trial } = this.problem;
    for (const { configuration, measures } of candidates) {
      if (measures.has(task)) continue;
      this.outOfMoney ||= this.trials >= budget.trials || this.usd + budget.mostUsdPerTrial > budget.usd;
      if (this.outOfMoney) return false;

      const result = await trial(task, configuration, phase);
      if (result.kind === "out-of-money") {
        this.outOfMoney = true;
        return false;
      }
      this.trials++;
      this.usd += result.usd;
      if (result.kind === "dropped") {
        this.dropped.add(task);
        return false;
      }
      measures.set(task, result);
    }
    return true;
  }
}
