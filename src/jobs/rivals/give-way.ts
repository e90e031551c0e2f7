import type { JudgingContext } from "../../agents/loop/context.js";
import type { Command } from "../../core/command.js";
import { dataOf } from "../../core/journal/events.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import type { Reproduction } from "../../core/report.js";
import type { Baselines } from "../../judge/baseline.js";
import type { Progress } from "../run/job.js";
import { type FixState, RIVALS_STAGE, type WithReproduction } from "../run/state.js";
import { hasPassed } from "./ranking.js";
import { findClaimants, judgeRivals, type RivalSource } from "./rivals.js";

/** The rest of the time is the fixer's. */
const SHARE_OF_TIME = 1 / 3;

/** Whether a maintainer has said how to fix it, or asks after having been told of a pull request that passes. */
export async function wantsOwnFix(command: Command | null, earlier: HeldRun["earlier"]): Promise<boolean> {
  if (command?.kind !== "run") return false;
  return (
    command.instructions !== "" || dataOf(await earlier("end"), "end").some(({ rivals }) => rivals?.some(hasPassed))
  );
}

/** Ends a fix before its fixer is paid, if somebody's open pull request passes the reproduction. Null lets it go on. */
export async function giveWayToRival(
  context: JudgingContext,
  baselines: Baselines,
  { forge, reproduction }: { forge: RivalSource; reproduction: Reproduction },
  { state, update, note }: Pick<Progress<FixState>, "state" | "update" | "note">,
): Promise<WithReproduction | null> {
  const { number } = context.issue;
  const branch = state.base?.branch;
  if (number === null || branch === undefined) return null;
  const claimants = (await findClaimants(context.journal, forge, number)).filter(({ base }) => base === branch);
  // With a pull request of its own open, Fix-Me is being asked to renew that.
  if (claimants.length === 0 || claimants.some(({ own }) => own)) return null;

  const stages = Object.entries(state.stages).flatMap((stage) =>
    stage[0] === "report" ? [stage, ["rivals", RIVALS_STAGE]] : [stage],
  );
  update({ stages: Object.fromEntries(stages), stage: "rivals", reproduction });
  const contest = { forge, claimants, reproduction, branch, share: SHARE_OF_TIME, evidenceMinutes: 0 };
  const rivals = await judgeRivals(context, baselines, contest);
  if (rivals.some(hasPassed)) return { outcome: "reproduced", reproduction, rivals, gaveWay: true };
  note({ kind: "rivals", rivals });
  return null;
}
