import type { Archive } from "../../core/ports/archive.js";
import { isOwn, markerOf } from "./comments.js";
import { unlessMissing } from "./faults.js";
import type { GitHubProject } from "./project.js";

const MARKER = markerOf("tuning");

/** An issue that a maintainer has closed or retitled stays so. */
export async function ensureReport(
  project: GitHubProject,
  { title, body: text, known, mayOpen }: Parameters<Archive["ensureReport"]>[0],
): Promise<number | null> {
  const { name, account } = project;
  const { issues } = account.api.rest;
  const body = `${MARKER}\n${text}`;
  const existing = await findReport(project, known);
  if (!existing) return mayOpen ? (await issues.create({ ...name, title, body })).data.number : null;
  if (existing.body?.trimEnd() !== body) await issues.update({ ...name, issue_number: existing.number, body });
  return existing.number;
}

async function findReport(
  { name, account }: GitHubProject,
  known: number | null,
): Promise<{ number: number; body?: string | null } | undefined> {
  const { api } = account;
  const reply =
    known === null ? null : await api.rest.issues.get({ ...name, issue_number: known }).catch(unlessMissing);
  if (reply?.data.body?.startsWith(MARKER)) return reply.data;
  const identity = await account.identity();
  const query = { ...name, state: "all", creator: identity.login ?? undefined, per_page: 100 } as const;
  for await (const { data } of api.paginate.iterator(api.rest.issues.listForRepo, query)) {
    const report = data.find(
      (issue) => !issue.pull_request && issue.body?.startsWith(MARKER) && isOwn(issue, identity),
    );
    if (report) return report;
  }
  return undefined;
}
