import type { RestEndpointMethodTypes } from "@octokit/rest";
import type { Identity } from "./account.js";
import { hasStatus, unlessMissing } from "./faults.js";
import type { GitHubProject } from "./project.js";

export type Comment = RestEndpointMethodTypes["issues"]["listComments"]["response"]["data"][number];

/** What this run last wrote, by thread and key, which saves listing the comments before each edit. */
export type KnownComments = Map<string, Pick<Comment, "id" | "body">>;

// It comes first, where neither quoted text nor an unclosed code fence can fake or hide it.
export const MARKER = "<!-- fix-me:";

export async function listComments({ account: { api }, name }: GitHubProject, thread: number): Promise<Comment[]> {
  const query = { ...name, issue_number: thread, per_page: 100 };
  return (await api.paginate(api.rest.issues.listComments, query).catch(unlessMissing)) ?? [];
}

export function isBot({ user }: Pick<Comment, "user">): boolean {
  return user?.type === "Bot" || Boolean(user?.login.endsWith("[bot]"));
}

/** Anyone can copy the marker, so the author counts too. */
export function isOwn(
  comment: Pick<Comment, "user" | "performed_via_github_app"> & { body?: string | null },
  { login, appId }: Identity,
): boolean {
  if (!comment.body?.startsWith(MARKER)) return false;
  if (login) return comment.user?.login === login;
  const app = comment.performed_via_github_app?.id;
  return isBot(comment) && (!app || !appId || app === appId);
}

export function markerOf(key: string): string {
  return `${MARKER}${encodeURIComponent(key)} -->`;
}

export function withoutMarker(body: string): string {
  return body.replace(new RegExp(`^${MARKER}\\S* -->\\n`), "");
}

export async function ensureComment(
  project: GitHubProject,
  { key, body: text, thread }: { key: string; body: string; thread: number },
  known: KnownComments,
): Promise<void> {
  const { name, account } = project;
  const marker = markerOf(key);
  const body = `${marker}\n${text}`;
  const slot = `${thread} ${key}`;
  const existing = known.get(slot) ?? (await findComment(project, thread, marker));
  // After a failure, only GitHub knows what the comment says.
  known.delete(slot);
  const { issues } = account.api.rest;
  const stands =
    existing &&
    (existing.body?.trimEnd() === body.trimEnd() ||
      (await issues.updateComment({ ...name, comment_id: existing.id, body }).catch(unlessMissing)));
  const id = stands ? existing.id : await createComment(project, thread, body);
  if (id !== null) known.set(slot, { id, body });
}

/** Null when the issue is gone, and nobody is left to tell. GitHub also answers 404 to a token that may not write. */
async function createComment(
  { account, name }: GitHubProject,
  issue_number: number,
  body: string,
): Promise<number | null> {
  const { issues } = account.api.rest;
  try {
    return (await issues.createComment({ ...name, issue_number, body })).data.id;
  } catch (error) {
    if (hasStatus(error, 404, 410) && !(await issues.get({ ...name, issue_number }).catch(unlessMissing))) return null;
    throw error;
  }
}

async function findComment(project: GitHubProject, thread: number, marker: string): Promise<Comment | undefined> {
  const [comments, identity] = await Promise.all([listComments(project, thread), project.account.identity()]);
  return comments.find((comment) => comment.body?.startsWith(marker) && isOwn(comment, identity));
}
