import { randomUUID } from "node:crypto";
import type { CheckRun } from "../ci.js";
import { APP } from "../credentials.js";
import { type Call, created, found, invalid, ok, page, Refusal, route } from "../http.js";
import { checkRunJson, statusJson, workflowRunJson } from "../shapes/ci.js";

interface CheckFields {
  name: string;
  head_sha: string;
  external_id?: string;
  conclusion?: string;
  output?: { title: string; summary: string; annotations?: { path: string; start_line: number; message: string }[] };
}

function runOf({ repository, param }: Call<unknown>): CheckRun {
  return found(repository.ci.checkRuns.find(({ id }) => id === Number(param("id"))));
}

function checkLimits({ output }: CheckFields): void {
  const { summary = "", annotations = [] } = output ?? {};
  if (annotations.length > 50) throw invalid("No more than 50 annotations are allowed");
  if ([summary, ...annotations.map(({ message }) => message)].some((text) => Buffer.byteLength(text) > 65_535)) {
    throw invalid("Only 65535 characters are allowed");
  }
}

/** Annotations are added to those that the run has. */
function write({ repository, body: { external_id, conclusion, output } }: Call<CheckFields>, run: CheckRun): object {
  run.externalId = external_id ?? run.externalId;
  run.conclusion = conclusion ?? run.conclusion;
  run.title = output?.title ?? run.title;
  run.summary = output?.summary ?? run.summary;
  for (const { path, start_line, message } of output?.annotations ?? []) {
    run.annotations.push({ path, line: start_line, message });
  }
  if (conclusion) void repository.ci.announceRun(run);
  return checkRunJson(repository, run);
}

export const checkRoutes = [
  route<CheckFields>("POST /repos/:owner/:repo/check-runs", "checks:write", (call) => {
    const { name, head_sha: commit } = call.body;
    checkLimits(call.body);
    if (!call.repository.has(commit)) throw new Refusal(422, `No commit found for SHA: ${commit}`);
    return created(write(call, call.repository.ci.add({ app: { id: APP.id, slug: APP.slug }, commit, name })));
  }),

  route<CheckFields>("PATCH /repos/:owner/:repo/check-runs/:id", "checks:write", (call) => {
    checkLimits(call.body);
    if (runOf(call).app.id !== APP.id) throw new Refusal(403, "Invalid app_id");
    return ok(write(call, runOf(call)));
  }),

  route("GET /repos/:owner/:repo/check-runs/:id/annotations", "checks:read", (call) =>
    page(
      call.url,
      runOf(call).annotations.map(({ path, line, message }) => ({
        path,
        start_line: line,
        end_line: line,
        start_column: null,
        end_column: null,
        annotation_level: "failure",
        title: null,
        message,
        raw_details: null,
        blob_href: `${call.repository.url}/blob/${runOf(call).commit}/${path}`,
      })),
    ),
  ),

  route("GET /repos/:owner/:repo/commits/:ref/check-runs", "checks:read", ({ repository, url, param }) => {
    const { check_name, app_id } = Object.fromEntries(url.searchParams);
    const runs = repository.ci
      .latest(param("ref"))
      .filter(({ name, app }) => (!check_name || name === check_name) && (!app_id || app.id === Number(app_id)));
    return page(
      url,
      runs.map((run) => checkRunJson(repository, run)),
      "check_runs",
    );
  }),

  route("GET /repos/:owner/:repo/commits/:ref/statuses", "statuses:read", ({ repository, url, param }) => {
    const statuses = repository.ci.statuses.filter(({ commit }) => commit === param("ref"));
    return page(url, statuses.map((status) => statusJson(repository, status)).reverse());
  }),

  route("GET /repos/:owner/:repo/actions/runs", "actions:read", ({ github, repository, url }) => {
    const commit = url.searchParams.get("head_sha") ?? "";
    const { workflows, queued } = repository.ci;
    const latest = workflows.get(commit);
    const runs = [
      ...(latest ? [workflowRunJson(repository, latest.first, latest.conclusion)] : []),
      ...(queued.includes(commit) ? [workflowRunJson(repository, { id: 1, commit, at: github.stamp() }, null)] : []),
    ];
    // Only a webhook has a null for an actor that is not known.
    const listed = runs.map((run) => ({ ...run, display_title: "CI", actor: undefined, triggering_actor: undefined }));
    return page(url, listed, "workflow_runs");
  }),

  route("GET /repos/:owner/:repo/actions/jobs/:id/logs", "actions:read", (call) => {
    const { log, at } = runOf(call);
    const path = `/job-logs/${randomUUID()}`;
    call.github.downloads.set(path, {
      content: Buffer.from(`\uFEFF${found(log).replace(/^/gm, `${at} `)}`),
      mediaType: "text/plain",
      signedUntil: Date.now() + 60_000,
    });
    return { status: 302, headers: { location: call.github.url + path } };
  }),
];
