import type { ProbotOctokit } from "probot";
import { ExplainedError, Outage } from "../../core/errors.js";
import { remembered } from "../../core/memo.js";
import { type Account, noReplyAuthor } from "./account.js";
import { KEY_ADVICE } from "./app-credentials.js";
import { apiClient, type TokenSource } from "./client.js";
import { hasStatus, isPassing, unlessRefused } from "./faults.js";
import type { Host } from "./host.js";

/** The App itself. `api` signs its requests with the App's key. */
export interface AppAccess {
  id: number;
  host: Host;
  api: ProbotOctokit;
}

type Scope = { repository_ids?: number[]; repositories?: string[]; permissions?: { contents: "read" | "write" } };

const MINUTE = 60_000;
const NEEDED = ["contents", "issues", "pull_requests"] as const;
const ACCESS_ADVICE =
  "Check that the App is installed on this repository, with write access to its contents, issues and pull requests.";

export function installationAccount(app: AppAccess, installation: number): Account {
  const { host } = app;
  const api = apiClient(
    host,
    renewing(() => mint(app, installation, {})),
  );
  return {
    host,
    api,
    identity: remembered(async () => {
      const login = await loginOf(app);
      const user = login ? await api.rest.users.getByUsername({ username: login }).catch(unlessRefused) : null;
      return { login, appId: app.id, author: noReplyAuthor(host, login ?? "fix-me[bot]", user?.data.id) };
    }),
    gitToken: ({ id, name }, contents) =>
      mint(app, installation, {
        ...(id ? { repository_ids: [id] } : { repositories: [name] }),
        permissions: { contents },
      }),
    async missingPermissions(name) {
      const installed = await app.api.rest.apps.getRepoInstallation({ ...name }).catch(unlessRefused);
      const granted = installed?.data.permissions;
      return granted ? NEEDED.filter((permission) => granted[permission] !== "write") : [];
    },
    mayEditWorkflows: false,
    patienceMs: 3000,
    accessAdvice: ACCESS_ADVICE,
  };
}

export async function loginOf({ api }: AppAccess): Promise<string | null> {
  const slug = (await api.rest.apps.getAuthenticated().catch(unlessRefused))?.data?.slug;
  return slug ? `${slug}[bot]` : null;
}

// Probot's own way of minting an installation token ignores GHE_HOST.
async function mint({ api }: AppAccess, installation: number, scope: Scope): Promise<string> {
  try {
    return (await api.rest.apps.createInstallationAccessToken({ installation_id: installation, ...scope })).data.token;
  } catch (error) {
    if (isPassing(error) || !hasStatus(error, 401, 403, 404, 422)) throw error;
    const refused = `GitHub gave the App no access token (${error.status}).`;
    const mending = { needsMending: true, output: error.message };
    if (error.status === 401) throw new Outage(`${refused} ${KEY_ADVICE}`, { ...mending, of: "github" });
    // Nobody can bring back an installation that was removed.
    if (error.status === 404) throw new ExplainedError(`${refused} ${ACCESS_ADVICE}`, { output: error.message });
    throw new Outage(`${refused} ${ACCESS_ADVICE}`, {
      ...mending,
      of: error.status === 403 ? "installation" : "repository",
    });
  }
}

/** A token lasts an hour. */
function renewing(mintOne: () => Promise<string>): TokenSource {
  let token = remembered(mintOne);
  let renewAt = 0;
  return {
    get() {
      if (Date.now() >= renewAt) {
        token = remembered(mintOne);
        renewAt = Date.now() + 55 * MINUTE;
      }
      return token();
    },
    discard() {
      renewAt = 0;
      return true;
    },
  };
}
