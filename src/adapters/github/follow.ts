import { ExplainedError } from "../../core/errors.js";
import { type Account, repositoryName } from "./account.js";
import { unlessMissing, unlessRefused } from "./faults.js";
import type { AppAccess } from "./installation.js";
import type { Details, GitHubProject } from "./project.js";

export interface Installations {
  app: AppAccess;
  accountOf(installation: number): Account;
  /** Whether the operator lets the App work for this owner/name. */
  serves(name: string): boolean;
}

/** The repository is out of the App's reach, and its name may be another's. */
export class Gone extends ExplainedError {
  constructor(name: string) {
    super(`${name} was deleted, or has moved to where the App may not work on it.`);
  }
}

export function unlessGone(error: unknown): null {
  if (error instanceof Gone) return null;
  throw error;
}

/**
 * Points the project at the repository with this id, whatever its name or owner has become.
 * GitHub redirects from a former name only until another repository takes it.
 */
export async function follow(project: GitHubProject, id: number, installations: Installations): Promise<void> {
  const { account, fullName } = project;
  const named = await detailsOf(account, fullName);
  if (named?.id === id && ownerOf(named.full_name) === ownerOf(fullName)) return project.update(named);

  const name = named?.id === id ? named.full_name : ((await nameInInstallation(account, id)) ?? fullName);
  const installation = await installationOn(installations.app, name);
  const { api, identity, gitToken } = installation === null ? account : installations.accountOf(installation);
  const found = await detailsOf({ api }, name);
  if (found?.id !== id || !installations.serves(found.full_name)) throw new Gone(fullName);
  Object.assign(account, { api, identity, gitToken });
  project.update(found);
}

/** Null where the App is not installed. */
export async function installationOn({ api }: AppAccess, name: string): Promise<number | null> {
  return (await api.rest.apps.getRepoInstallation({ ...repositoryName(name) }).catch(unlessRefused))?.data.id ?? null;
}

export async function detailsOf({ api }: Pick<Account, "api">, name: string): Promise<Details | null> {
  return (await api.rest.repos.get({ ...repositoryName(name) }).catch(unlessMissing))?.data ?? null;
}

async function nameInInstallation({ api }: Account, id: number): Promise<string | null> {
  const all = await api.paginate(api.rest.apps.listReposAccessibleToInstallation, { per_page: 100 });
  return all.find((each) => each.id === id)?.full_name ?? null;
}

function ownerOf(name: string): string {
  return repositoryName(name).owner.toLowerCase();
}
