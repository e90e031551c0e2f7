import type { Asks } from "../../agents/roles/follow-up-task.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { CiResult, Collaboration } from "../../core/ports/collaboration.js";
import { count } from "../../core/text.js";
import type { Postponed } from "../kind.js";
import { codeList } from "../publish/sections.js";
import { isIgnored, isOfProcess, wasLost } from "./ci-causes.js";
import { aroundErrors } from "./ci-log.js";
import type { EarlierRuns, FollowUpJob } from "./record.js";

type Subject = Pick<FollowUpJob, "forge" | "pull" | "config" | "lease">;

interface Failures {
  /** What a patch could mend, with the logs of the first few. */
  fresh: Asks["failures"];
  /** The base fails them too: where the branch left it, or at its tip, which CI may merge in. */
  inherited: CiResult[];
  notOfCode: CiResult[];
}

const MOST_LOGS = 5;
const LOG_ROOM = 8000;
/** A check may stay pending for good, as one that waits for an approval does. */
const LONGEST_WAIT_MS = 60 * 60_000;

async function failedOn(forge: Collaboration, commit: string): Promise<CiResult[]> {
  return (await forge.readCi(commit)).filter(({ state }) => state === "failed");
}

export async function hasFailures(forge: Collaboration, commit: string): Promise<boolean> {
  return (await failedOn(forge, commit)).length > 0;
}

/** Null once the checks on a commit have settled, or have had their time since the news at `at`. */
export async function postponement(
  { forge, config }: Pick<Subject, "forge" | "config">,
  { commit, at }: { commit: string; at: number },
): Promise<Postponed | null> {
  const { ci_repairs, ignore_checks } = config.pull_request;
  const delayMs = at + LONGEST_WAIT_MS - Date.now();
  if (delayMs <= 0 || ci_repairs === 0) return null;
  const isPending = ({ state }: Pick<CiResult, "state">): boolean => state === "pending";
  const pending = (await forge.readCi(commit)).filter(isPending);
  if (pending.some((check) => !isOfProcess(check) && !isIgnored(check, ignore_checks))) return { delayMs };
  // A workflow that none of the remaining jobs accounts for has jobs yet to start.
  const workflows = (await forge.readWorkflowRuns(commit)).filter(isPending);
  return workflows.length > pending.filter(({ job }) => job !== null).length ? { delayMs } : null;
}

async function failuresOn({ forge, pull, lease, config }: Subject, commit: string): Promise<Failures> {
  const failures: Failures = { fresh: [], inherited: [], notOfCode: [] };
  const failed = (await failedOn(forge, commit)).filter((each) => !isIgnored(each, config.pull_request.ignore_checks));
  if (failed.length === 0) return failures;
  const { repository, commit: tip } = await forge.checkout(pull.base, lease.signal);
  const bases = new Set([tip, (await repository.mergeBase(commit, tip)) ?? tip]);
  const onBase = (await Promise.all([...bases].map((base) => failedOn(forge, base)))).flat();
  for (const result of failed) {
    const { name, job, summary } = result;
    if (onBase.some((other) => other.name === name)) failures.inherited.push(result);
    else if (isOfProcess(result)) failures.notOfCode.push(result);
    else {
      const isRead = job !== null && failures.fresh.length < MOST_LOGS;
      const log = (isRead ? await forge.readJobLog(job, { toError: true }) : null) ?? summary;
      if (wasLost(log)) failures.notOfCode.push(result);
      else failures.fresh.push({ name, log: aroundErrors(log, LOG_ROOM) });
    }
  }
  return failures;
}

const names = (results: { name: string }[]): string => codeList([...new Set(results.map(({ name }) => name))], 10);

/** Whether failing CI on a commit starts a repair. Where a maintainer would wonder why not, a comment says. */
export async function deservesRepair(job: Subject, { repaired }: EarlierRuns, commit: string): Promise<boolean> {
  const { forge, pull, config } = job;
  const most = config.pull_request.ci_repairs;
  if (most === 0 || repaired.includes(commit) || pull.head !== commit) return false;
  if ((await forge.fetchBranch(pull.branch)) !== commit || !(await forge.isOwnCommit(commit))) return false;

  const { fresh, inherited, notOfCode } = await failuresOn(job, commit);
  if (inherited.length > 0) {
    const body = paragraphs(
      `**Fix-Me leaves these failures alone,** since ${code(pull.base)} has them too: ${names(inherited)}.`,
      "**Next:** once they are mended there, comment `/fix-me retry` to bring that in.",
    );
    await forge.ensureComment({ key: "ci-inherited", body, on: pull });
  }
  if (notOfCode.length > 0) {
    const body = paragraphs(
      `**Fix-Me does not try to repair** ${names(notOfCode)}: the cause does not seem to be in the code.`,
      "**Next:** see what the check asks for, or run it again. To hear no more of it, list it in `pull_request.ignore_checks`.",
    );
    await forge.ensureComment({ key: "ci-not-code", body, on: pull });
  }
  if (fresh.length === 0) return false;
  if (repaired.length < most) return true;
  const body = paragraphs(
    `**CI still fails** on ${commit.slice(0, 7)}: ${names(fresh)}. Fix-Me has tried ${count(repaired.length, "repair")}, and \`pull_request.ci_repairs\` allows no more.`,
    "**Next:** push a fix, or comment `/fix-me` with what to try.",
  );
  await forge.ensureComment({ key: "ci-exhausted", body, on: pull });
  return false;
}

/** Each failing job's log around its errors, or else what the check says of itself. */
export async function failureLogs(job: Subject, commit: string): Promise<Asks["failures"]> {
  return (await failuresOn(job, commit)).fresh.slice(0, MOST_LOGS);
}
