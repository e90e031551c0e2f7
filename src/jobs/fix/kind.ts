import { parseConfigFile, resolveConfig } from "../../core/config/file.js";
import { code } from "../../core/markdown/safe.js";
import { branchFor, isSameBranch } from "../../core/run.js";
import { labelling } from "../backlog/outcome-label.js";
import { planFollowUp } from "../follow-up/kind.js";
import { pullToFollow } from "../follow-up/wanted.js";
import type { QueuedJob, QueuedKind } from "../kind.js";
import { wantsOwnFix } from "../rivals/give-way.js";
import { type OnIssue, termsIn } from "../run/job.js";
import { optionsOf } from "../worker/admit.js";
import { resolve } from "./fix.js";
import { screenAnswer } from "./question.js";

/** The label, or a command or an answer on an issue. It becomes a follow-up if starting afresh would lose a pull request's work. */
export const fixKind: QueuedKind = {
  name: "fix",
  lane: "work",
  commands: [
    { verb: null, help: "Starts a run on this issue, or changes its pull request as you say." },
    { verb: "retry", help: "Tries again, and brings an open pull request up to date with its base." },
  ],
  takes: (trigger, command) =>
    trigger.kind === "label" || (trigger.kind === "comment" && (command?.kind === "run" || trigger.isAnswer === true)),
  needsIssue: true,
  needsModel: true,
  turn: "pull-request",
  screen: screenAnswer,
  async plan({ services }, job) {
    const { forge, past, lease, command } = job;
    const { base } = optionsOf(lease.run.trigger, command);
    if (base !== null && past.length === 0 && (await forge.fetchBranch(base)) === null) {
      const cause = `**Fix-Me did not start,** because this repository has no branch ${code(base)}. Nothing was spent.`;
      return { refusal: `${cause}\n\n**Next:** comment again with another \`--base\`, or with none.` };
    }
    const branch = termsIn(past)?.branch ?? (await branchOn(job, base));
    const pull = await pullToFollow(forge, branch, past, lease);
    if (pull) return planFollowUp(services, job, pull);
    const rivals = (await wantsOwnFix(command, lease.run.earlier)) ? undefined : forge;
    return { branch, run: labelling(job, () => resolve(services, { ...job, branch, rivals })) };
  },
};

/** Naming the base that a plain run would fix opens no second pull request, now or when the label is added later. */
async function branchOn({ forge, issue, config }: QueuedJob & OnIssue, base: string | null): Promise<string> {
  const { branch_prefix } = config.pull_request;
  const [usual, named] = [branchFor(issue, null, branch_prefix), branchFor(issue, base, branch_prefix)];
  // The settings may have changed since either pull request was opened.
  const open = await forge.openPullRequests();
  const [onUsual, onNamed] = [usual, named].map((name) => open.find(({ branch }) => isSameBranch(branch, name)));
  if (onUsual && (base === null || onUsual.base === base)) return onUsual.branch;
  if (onUsual || onNamed || base === null) return onNamed?.branch ?? named;
  const { base_branch } = resolveConfig(...(await forge.readConfigFiles()).map(parseConfigFile));
  return base === (base_branch ?? (await forge.defaultBranch())) ? usual : named;
}
