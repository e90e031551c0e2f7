import type { RestEndpointMethodTypes } from "@octokit/rest";
import { remembered } from "../../core/memo.js";
import { ensureMirror, folderName } from "../git/mirror.js";
import type { Remote } from "../git/remote.js";
import { type Account, type RepositoryName, repositoryName } from "./account.js";

type Details = RestEndpointMethodTypes["repos"]["get"]["response"]["data"];

/** One repository on GitHub, as an account sees it. */
export interface Project {
  account: Account;
  dataDir: string;
  fullName: string;
  name: RepositoryName;
  details(): Promise<Details>;
  mirror(): Promise<string>;
  /** A new token for this repository alone. */
  token(access: "read" | "write"): Promise<string | null>;
}

export function openProject(account: Account, fullName: string, dataDir: string): Project {
  const name = repositoryName(fullName);
  const details = remembered(async () => (await account.api.rest.repos.get({ ...name })).data);
  return {
    account,
    dataDir,
    fullName,
    name,
    details,
    async mirror() {
      // With the id in the name, a new repository under an old name inherits nothing.
      const { id, clone_url } = await details();
      return ensureMirror(dataDir, folderName(fullName, [String(id), clone_url]));
    },
    token: async (access) => account.gitToken({ id: (await details()).id, name: name.repo }, access),
  };
}

export async function remoteOf(project: Project, token: string | null): Promise<Remote> {
  return { url: (await project.details()).clone_url, mirror: await project.mirror(), token };
}
