import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { ExplainedError, messageOf } from "../../core/errors.js";
import { tokenClient } from "./client.js";
import type { Host } from "./host.js";

export const WEBHOOK_PATH = "/api/github/webhooks";

export interface Manifest {
  name: string;
  default_events: string[];
  default_permissions: Record<string, string>;
}

export interface CreatedApp {
  id: number;
  name: string;
  privateKey: string;
  webhookSecret: string;
  installUrl: string;
}

export function readManifest(): Manifest {
  return parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8"));
}

/** The page to which a browser posts a manifest. GitHub hands `state` back with its answer. */
export function registrationUrl({ web }: Host, organisation: string | undefined, state: string): string {
  return `${web.origin}${organisation ? `/organizations/${organisation}` : ""}/settings/apps/new?state=${state}`;
}

/** Trades the code from GitHub's redirect, which works once and for an hour, for the new App's credentials. */
export async function claimApp(host: Host, code: string): Promise<CreatedApp> {
  const api = tokenClient(host, null);
  const { data } = await api.rest.apps.createFromManifest({ code }).catch((error: unknown) => {
    throw new ExplainedError(
      `GitHub did not hand over the App's credentials (${messageOf(error)}). Reload the page to try again. ` +
        "If that keeps failing, delete the App in GitHub's developer settings and start over.",
    );
  });
  return {
    id: data.id,
    name: data.name,
    privateKey: data.pem,
    webhookSecret: data.webhook_secret ?? "",
    installUrl: `${data.html_url}/installations/new`,
  };
}
