import { stripVTControlCharacters } from "node:util";
import type { CiResult } from "../../core/ports/collaboration.js";
import { download } from "./download.js";
import { unlessRefused } from "./faults.js";
import type { GitHubProject } from "./project.js";

export const MAX_LOG_BYTES = 64 * 1024;
/** A long table of coverage may lie between a failing test and the end of its step. */
const MAX_ERROR_BYTES = 512 * 1024;

/** By a finished check run's conclusion, or a commit status's state. */
const STATES: Record<string, CiResult["state"]> = {
  pending: "pending",
  success: "passed",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
  skipped: "skipped",
  neutral: "skipped",
};

/** Actions begins each line of a log with one. */
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z /gm;

export async function readCi(project: GitHubProject, commit: string): Promise<CiResult[]> {
  const both = [checkRuns(project, commit), statuses(project, commit)];
  return (await Promise.all(both.map((results) => results.catch(unlessRefused)))).flatMap((results) => results ?? []);
}

async function checkRuns({ account: { api, identity }, name }: GitHubProject, ref: string): Promise<CiResult[]> {
  const runs = await api.paginate(api.rest.checks.listForRef, { ...name, ref, filter: "latest", per_page: 100 });
  const { appId } = await identity();
  return runs
    .filter(({ app }) => app?.id !== appId)
    .map((run) => ({
      name: run.name,
      state: STATES[run.conclusion ?? "pending"] ?? "other",
      url: run.html_url,
      summary: [run.output?.title, run.output?.summary, run.output?.text].filter(Boolean).join("\n\n"),
      // An Actions job and its check run have one id.
      job: run.app?.slug === "github-actions" ? run.id : null,
    }));
}

async function statuses({ account: { api }, name }: GitHubProject, ref: string): Promise<CiResult[]> {
  const newestFirst = await api.paginate(api.rest.repos.listCommitStatusesForRef, { ...name, ref, per_page: 100 });
  const latest = new Map(newestFirst.toReversed().map((status) => [status.context, status]));
  return [...latest.values()].map(({ context, state, target_url, description }) => ({
    name: context,
    state: STATES[state] ?? "other",
    url: target_url,
    summary: description ?? "",
    job: null,
  }));
}

export async function readWorkflowRuns(
  { account: { api }, name }: GitHubProject,
  head_sha: string,
): Promise<Pick<CiResult, "state">[]> {
  const query = { ...name, head_sha, per_page: 100 };
  const runs = (await api.paginate(api.rest.actions.listWorkflowRunsForRepo, query).catch(unlessRefused)) ?? [];
  const latest = new Map(runs.sort((a, b) => a.id - b.id).map((run) => [`${run.workflow_id} ${run.event}`, run]));
  return [...latest.values()].map(({ conclusion }) => ({ state: STATES[conclusion ?? "pending"] ?? "other" }));
}

export async function readJobLog(
  { account, name }: GitHubProject,
  job: number,
  toError = false,
): Promise<string | null> {
  // The log lies at a signed address that lives for a minute, and must not be sent the token.
  const reply = await account.api.rest.actions
    .downloadJobLogsForWorkflowRun({ ...name, job_id: job, request: { redirect: "manual" } })
    .catch(unlessRefused);
  if (!reply) return null;
  const read = (response: Response): Promise<Buffer | null> => endOf(response, toError);
  // A proxy in front of GitHub may have followed the redirect itself.
  const end = reply.headers.location
    ? await download(reply.headers.location, {}, read)
    : await read(new Response(typeof reply.data === "string" ? reply.data : ""));
  return end && stripVTControlCharacters(new TextDecoder().decode(end)).replace(TIMESTAMP, "");
}

async function endOf(response: Response, toError: boolean): Promise<Buffer | null> {
  let end = Buffer.alloc(0);
  let untilError: Buffer | undefined;
  for await (const chunk of response.body ?? []) {
    const both = Buffer.concat([end, chunk]);
    const error = toError ? both.lastIndexOf("##[error]") : -1;
    // An error whose line ended in an earlier chunk was taken then, with more of what led up to it.
    const lineEnd = error < 0 ? -1 : both.indexOf("\n", error) + 1 || both.length;
    if (lineEnd > end.length) untilError = both.subarray(0, lineEnd).subarray(-MAX_ERROR_BYTES);
    end = both.subarray(toError ? -MAX_ERROR_BYTES : -MAX_LOG_BYTES);
  }
  return response.ok ? (untilError ?? end) : null;
}
