import type { Octokit } from "@octokit/rest";
import type { Person } from "../../core/ports/repository.js";
import type { Host } from "./host.js";

export interface RepositoryName {
  owner: string;
  repo: string;
}

export interface Identity {
  /** Null when GitHub will not say. */
  login: string | null;
  appId: number | null;
  author: Person;
}

/** Who Fix-Me is on GitHub: an installation of the App, or the holder of a token. */
export interface Account {
  host: Host;
  api: Octokit;
  identity(): Promise<Identity>;
  /** A token for git, as narrow and as fresh as this account can make it. */
  gitToken(repository: { id: number | undefined; name: string }, access: "read" | "write"): Promise<string | null>;
  /** Those that publishing takes, and that the App is known to lack on this repository. */
  missingPermissions?(repository: RepositoryName): Promise<string[]>;
  mayEditWorkflows: boolean;
  /** The longest that one rate limit is waited out within a step. */
  patienceMs: number;
  /** Throws when the caller may no longer act, which it may have ceased to while a step waited to try again. */
  beforeRetry?(): Promise<void>;
  /** Who asked for the work. Missing where a schedule did, or the token's own holder. */
  starter?: string;
  /** Called before each try of a step, to find the repository where it is now. */
  follow?(): Promise<void>;
  /** The next step when GitHub denies access. */
  accessAdvice: string;
}

export function repositoryName(fullName: string): RepositoryName {
  const [owner = "", repo = ""] = fullName.split("/");
  return { owner, repo };
}

/** With this address GitHub shows the commit as the user's. */
export function noReplyAuthor({ web }: Host, login: string, id: number | undefined): Person {
  return { name: login, email: `${id ? `${id}+` : ""}${login}@users.noreply.${web.hostname}` };
}
