import { ProbotOctokit } from "probot";
import { ExplainedError, messageOf } from "../../core/errors.js";
import { appCredentials, KEY_ADVICE } from "./app-credentials.js";
import { boundRequests, QUIET, SEND_ONCE, tokenClient } from "./client.js";
import { hasStatus, isPassing, unlessMissing } from "./faults.js";
import { type Host, hostOf } from "./host.js";

export interface Grants {
  permissions: Record<string, string | undefined>;
  events: string[];
}

export interface Installation extends Grants {
  owner: string;
  settingsUrl: string;
  suspended: boolean;
}

export interface Hook {
  url: string;
  sendsJson: boolean;
  /** The newest first. A status of 0 is a failure to connect. */
  deliveries: { status: number; result: string }[];
}

/** The App as GitHub has it on record. */
export interface Registration extends Grants {
  name: string;
  installUrl: string;
  installations(): Promise<Installation[]>;
  /** Null when the App sends no webhooks. */
  hook(): Promise<Hook | null>;
}

export async function readRegistration(env: NodeJS.ProcessEnv): Promise<Registration> {
  const { appId, privateKey } = appCredentials(env);
  const host = hostOf(env);
  const api = new ProbotOctokit({ auth: { appId, privateKey }, baseUrl: host.api, log: QUIET, ...SEND_ONCE });
  boundRequests(api);
  const { apps } = api.rest;
  const refused = explaining(host, KEY_ADVICE);
  const { data: app } = await apps.getAuthenticated().catch(refused);

  return {
    name: app?.name ?? "",
    installUrl: `${app?.html_url}/installations/new`,
    permissions: app?.permissions ?? {},
    events: app?.events ?? [],
    async installations() {
      const all = await api.paginate(apps.listInstallations, { per_page: 100 }).catch(refused);
      return all.map(({ id, account, html_url, suspended_at, permissions, events }) => ({
        owner: account?.login ?? `installation ${id}`,
        settingsUrl: html_url,
        suspended: Boolean(suspended_at),
        permissions,
        events,
      }));
    },
    async hook() {
      const config = (await apps.getWebhookConfigForApp().catch(unlessMissing).catch(refused))?.data;
      if (!config?.url) return null;
      const { data } = await apps.listWebhookDeliveries({ per_page: 30 }).catch(refused);
      // GitHub pings a new App at once, before anything can be listening.
      const deliveries = data
        .filter(({ event }) => event !== "ping")
        .map(({ status, status_code }) => ({ status: status_code, result: status }));
      return { url: config.url, sendsJson: config.content_type === "json", deliveries };
    },
  };
}

/** Whose token it is; null for one that belongs to no user, such as a GitHub Actions job's. */
export async function tokenHolder(env: NodeJS.ProcessEnv, token: string): Promise<string | null> {
  const host = hostOf(env);
  try {
    const api = tokenClient(host, token);
    return (await api.rest.users.getAuthenticated()).data.login;
  } catch (error) {
    if (hasStatus(error, 403) && !isPassing(error)) return null;
    return explaining(host, "Set GITHUB_TOKEN to a live token.")(error);
  }
}

function explaining({ web }: Host, advice: string): (error: unknown) => never {
  return (error) => {
    throw new ExplainedError(
      hasStatus(error, 401, 404)
        ? `${web.host} refused (${messageOf(error)}). ${advice}`
        : `${web.host} could not be asked (${messageOf(error)}). Check the network and GHE_HOST.`,
    );
  };
}
