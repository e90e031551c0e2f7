import { APP } from "../credentials.js";
import type { GitHub } from "../index.js";
import type { HostedRepository } from "../repository.js";

export const LONG_AGO = "2020-01-01T00:00:00Z";
const ELSEWHERE = "https://github.invalid";

const words = (text: string) => text.split(/\s+/);

/** The `NAME_url` fields that GitHub's schemas demand and that nobody follows. */
export function links(base: string, names: string): object {
  return Object.fromEntries(words(names).map((name) => [`${name}_url`, `${base}/${name}`]));
}

export function each(value: unknown, names: string): object {
  return Object.fromEntries(words(names).map((name) => [name, value]));
}

const USER_LINKS =
  "avatar events followers following gists html organizations received_events repos starred subscriptions";

const REPOSITORY_LINKS = `archive assignees blobs branches collaborators comments commits compare contents contributors
  deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
  languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn tags
  teams trees`;

export function userJson(login: string): object {
  const url = `${ELSEWHERE}/users/${encodeURIComponent(login)}`;
  return {
    login,
    id: login === APP.login ? APP.userId : 1000,
    node_id: `U_${login}`,
    type: login.endsWith("[bot]") ? "Bot" : "User",
    site_admin: false,
    gravatar_id: "",
    url,
    ...links(url, USER_LINKS),
  };
}

export function profileJson(login: string): object {
  return {
    ...userJson(login),
    ...each(null, "bio blog company email hireable location name"),
    ...each(0, "followers following public_gists public_repos"),
    ...each(LONG_AGO, "created_at updated_at"),
  };
}

export function appJson({ id, slug }: { id: number; slug: string }): object {
  return {
    id,
    slug,
    node_id: `A_${id}`,
    name: id === APP.id ? "Fix-Me" : slug,
    description: null,
    owner: userJson("acme"),
    permissions: {},
    events: [],
    ...links(`${ELSEWHERE}/apps/${slug}`, "external html"),
    ...each(LONG_AGO, "created_at updated_at"),
  };
}

export function installationJson({ credentials: { permissions, events, suspended }, url }: GitHub): object {
  return {
    id: APP.installation,
    app_id: APP.id,
    app_slug: APP.slug,
    // The schema wants an enterprise's fields of every account.
    account: { ...userJson("acme"), ...each("acme", "name slug"), ...each(LONG_AGO, "created_at updated_at") },
    target_id: 1000,
    target_type: "Organization",
    repository_selection: "all",
    single_file_name: null,
    permissions,
    events,
    suspended_at: suspended ? LONG_AGO : null,
    suspended_by: null,
    ...links(`${url}/installations/${APP.installation}`, "access_tokens html repositories"),
    ...each(LONG_AGO, "created_at updated_at"),
  };
}

/** With `forkedBy`, that person's copy of it. */
export function repositoryJson(repository: HostedRepository, forkedBy: string | null = null): object {
  const [home = "", name] = repository.name.split("/");
  const owner = forkedBy ?? home;
  const id = repository.id + (forkedBy ? 1_000_000 : 0);
  const url = `${repository.github.url}/${owner}/${name}`;
  return {
    id,
    node_id: `R_${id}`,
    name,
    full_name: `${owner}/${name}`,
    owner: userJson(owner),
    fork: forkedBy !== null,
    private: repository.isPrivate,
    visibility: repository.isPrivate ? "private" : "public",
    default_branch: repository.defaultBranch,
    url: repository.apiUrl,
    html_url: url,
    clone_url: `${url}.git`,
    archived: repository.archived,
    has_issues: true,
    topics: [],
    ...links(repository.apiUrl, REPOSITORY_LINKS),
    ...each(false, "disabled has_discussions has_downloads has_pages has_projects has_wiki"),
    ...each(null, "description homepage language license mirror_url"),
    ...each(0, "forks forks_count network_count open_issues open_issues_count size stargazers_count"),
    ...each(0, "subscribers_count watchers watchers_count"),
    ...each(LONG_AGO, "created_at pushed_at updated_at"),
  };
}
