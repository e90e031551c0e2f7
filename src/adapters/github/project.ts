import type { RestEndpointMethodTypes } from "@octokit/rest";
import { remembered } from "../../core/memo.js";
import { ensureMirror, folderName } from "../git/mirror.js";
import type { Remote } from "../git/remote.js";
import { type Account, type RepositoryName, repositoryName } from "./account.js";

export type Details = RestEndpointMethodTypes["repos"]["get"]["response"]["data"];

/** One repository on GitHub, as an account sees it. */
export interface GitHubProject {
  account: Account;
  dataDir: string;
  fullName: string;
  name: RepositoryName;
  /** Takes in what GitHub says of it now, a new name included. */
  update(details: Details): void;
  details(): Promise<Details>;
  mirror(): Promise<string>;
  /** A new token for this repository alone. */
  token(access: "read" | "write"): Promise<string | null>;
}

/** `key` names its mirror. */
export function openProject(account: Account, fullName: string, dataDir: string, key = fullName): GitHubProject {
  const name = repositoryName(fullName);
  let latest = remembered(async () => (await account.api.rest.repos.get({ ...name })).data);
  const details = (): Promise<Details> => latest();
  const project: GitHubProject = {
    account,
    dataDir,
    fullName,
    name,
    details,
    update(now) {
      latest = async () => now;
      project.fullName = now.full_name;
      Object.assign(name, repositoryName(now.full_name));
    },
    async mirror() {
      // With the id in the name, a new repository under an old name inherits nothing.
      const { id } = await details();
      return ensureMirror(dataDir, folderName(key, [String(id), account.host.web.origin]));
    },
    token: async (access) => account.gitToken({ id: (await details()).id, name: name.repo }, access),
  };
  return project;
}

export async function remoteOf(project: GitHubProject, token: string | null): Promise<Remote> {
  return { url: (await project.details()).clone_url, mirror: await project.mirror(), token };
}
