import { stripVTControlCharacters } from "node:util";
import type { Asks } from "../../agents/roles/follow-up-task.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { CiResult, Collaboration } from "../../core/ports/collaboration.js";
import { count } from "../../core/text.js";
import { codeList } from "../publish/sections.js";
import type { EarlierRuns, FollowUpJob } from "./record.js";

type Subject = Pick<FollowUpJob, "forge" | "pull" | "config" | "lease">;

const MOST_LOGS = 5;
const LOG_TAIL = 8000;

async function failedOn(forge: Collaboration, commit: string): Promise<CiResult[]> {
  return (await forge.readCi(commit)).filter(({ state }) => state === "failed");
}

/** What fails on a commit, by whether the base fails it too: where the branch left it, or at its tip, which CI may merge in. */
async function failuresOn(
  { forge, pull, lease }: Subject,
  commit: string,
): Promise<Record<"fresh" | "inherited", CiResult[]>> {
  const failed = await failedOn(forge, commit);
  if (failed.length === 0) return { fresh: [], inherited: [] };
  const { repository, commit: tip } = await forge.checkout(pull.base, lease.signal);
  const bases = new Set([tip, (await repository.mergeBase(commit, tip)) ?? tip]);
  const onBase = (await Promise.all([...bases].map((base) => failedOn(forge, base)))).flat();
  const isInherited = ({ name }: CiResult): boolean => onBase.some((result) => result.name === name);
  return { fresh: failed.filter((result) => !isInherited(result)), inherited: failed.filter(isInherited) };
}

const names = (results: CiResult[]): string => codeList([...new Set(results.map(({ name }) => name))], 10);

/** Whether failing CI on a commit starts a repair. Where a maintainer would wonder why not, a comment says. */
export async function deservesRepair(job: Subject, { repaired }: EarlierRuns, commit: string): Promise<boolean> {
  const { forge, pull, config } = job;
  const most = config.pull_request.ci_repairs;
  if (most === 0 || repaired.includes(commit) || pull.head !== commit) return false;
  if ((await forge.fetchBranch(pull.branch)) !== commit || !(await forge.isOwnCommit(commit))) return false;

  const { fresh, inherited } = await failuresOn(job, commit);
  if (inherited.length > 0) {
    const body = `**Fix-Me leaves these failures alone,** since ${code(pull.base)} has them too: ${names(inherited)}.`;
    await forge.ensureComment({ key: "ci-inherited", body, on: pull });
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

/** The end of each failing job's log, or else what the check says of itself. */
export async function failureLogs(job: Subject, commit: string): Promise<Asks["failures"]> {
  const { fresh } = await failuresOn(job, commit);
  return Promise.all(
    fresh.slice(0, MOST_LOGS).map(async ({ name, summary, job: id }) => {
      const log = (id === null ? null : await job.forge.readJobLog(id)) ?? summary;
      return { name, log: stripVTControlCharacters(log).slice(-LOG_TAIL) };
    }),
  );
}
