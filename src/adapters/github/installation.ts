import type { ProbotOctokit } from "probot";
import { ExplainedError } from "../../core/errors.js";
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
      const slug = (await app.api.rest.apps.getAuthenticated().catch(unlessRefused))?.data?.slug;
      const login = slug ? `${slug}[bot]` : null;
      const user = login ? await api.rest.users.getByUsername({ username: login }).catch(unlessRefused) : null;
      return { login, appId: app.id, author: noReplyAuthor(host, login ?? "fix-me[bot]", user?.data.id) };
    }),
    gitToken: ({ id, name }, contents) =>
      mint(app, installation, {
        ...(id ? { repository_ids: [id] } : { repositories: [name] }),
        permissions: { contents },
      }),
    mayEditWorkflows: false,
    patienceMs: 61 * MINUTE,
    accessAdvice: ACCESS_ADVICE,
  };
}

// Probot's own way of minting an installation token ignores GHE_HOST.
async function mint({ api }: AppAccess, installation: number, scope: Scope): Promise<string> {
  try {
    return (await api.rest.apps.createInstallationAccessToken({ installation_id: installation, ...scope })).data.token;
  } catch (error) {
    if (isPassing(error) || !hasStatus(error, 401, 403, 404, 422)) throw error;
    const advice = error.status === 401 ? KEY_ADVICE : ACCESS_ADVICE;
    throw new ExplainedError(`GitHub gave the App no access token (${error.status}). ${advice}`, {
      output: error.message,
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
