import type { RestEndpointMethodTypes } from "@octokit/rest";
import { digestOf } from "../../core/memo.js";
import type { CheckRequest } from "../../core/ports/collaboration.js";
import { unlessMissing } from "./faults.js";
import type { GitHubProject } from "./project.js";

type CheckRun = RestEndpointMethodTypes["checks"]["listForRef"]["response"]["data"]["check_runs"][number];

const ANNOTATIONS_A_REQUEST = 50;
const MAX_TEXT_BYTES = 65_535;
const MAX_TITLE_BYTES = 255;

/**
 * GitHub only ever adds annotations. So a run with this content is carried on from its count of them, and a run with
 * other annotations is superseded by a new one of the same name. So is one that has ended, when its work begins again.
 */
export async function ensureCheck(project: GitHubProject, request: CheckRequest): Promise<void> {
  const { checks } = project.account.api.rest;
  const external_id = digestOf(JSON.stringify(request));
  const existing = await findCheck(project, request.commit, request.name);
  const same = existing?.external_id === external_id;
  const { conclusion } = request;
  const reopens = conclusion === "pending" && existing?.status === "completed";
  let id = same || (existing?.output?.annotations_count === 0 && !reopens) ? existing?.id : undefined;
  let sent = same ? existing.output.annotations_count : 0;
  if (same && sent >= request.annotations.length) return;
  do {
    const annotations = request.annotations
      .slice(sent, sent + ANNOTATIONS_A_REQUEST)
      .map(({ path, line, message, isNotice }) => ({
        path,
        start_line: line,
        end_line: line,
        annotation_level: isNotice ? ("notice" as const) : ("failure" as const),
        message: within(MAX_TEXT_BYTES, message),
      }));
    const output = {
      title: within(MAX_TITLE_BYTES, request.title),
      summary: within(MAX_TEXT_BYTES, request.summary),
      annotations,
    };
    const fields = {
      ...project.name,
      external_id,
      ...(conclusion === "pending"
        ? ({ status: "in_progress" } as const)
        : ({ status: "completed", conclusion } as const)),
      output,
    } as const;
    const reply = id
      ? await checks.update({ ...fields, check_run_id: id })
      : await checks.create({ ...fields, name: request.name, head_sha: request.commit });
    id = reply.data.id;
    sent += ANNOTATIONS_A_REQUEST;
  } while (sent < request.annotations.length);
}

export async function readCheck(project: GitHubProject, commit: string, name: string): Promise<CheckRequest | null> {
  const run = await findCheck(project, commit, name);
  if (!run) return null;
  const { api } = project.account;
  const { conclusion, output } = run;
  const query = { ...project.name, check_run_id: run.id, per_page: 100 };
  const annotations = output.annotations_count > 0 ? await api.paginate(api.rest.checks.listAnnotations, query) : [];
  return {
    commit,
    name,
    conclusion: conclusion === "success" || conclusion === "failure" ? conclusion : conclusion ? "neutral" : "pending",
    title: output.title ?? "",
    summary: output.summary ?? "",
    annotations: annotations.map(({ path, start_line, message, annotation_level }) => ({
      path,
      line: start_line,
      message: message ?? "",
      ...(annotation_level === "notice" && { isNotice: true }),
    })),
  };
}

async function findCheck(
  { account, name }: GitHubProject,
  ref: string,
  check_name: string,
): Promise<CheckRun | undefined> {
  const app_id = (await account.identity()).appId ?? undefined;
  const query = { ...name, ref, check_name, app_id, filter: "latest" } as const;
  const reply = await account.api.rest.checks.listForRef(query).catch(unlessMissing);
  return reply?.data.check_runs.find(({ app }) => app?.id === app_id);
}

function within(bytes: number, text: string): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}
