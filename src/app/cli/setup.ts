import { randomBytes } from "node:crypto";
import { hostOf } from "../../adapters/github/host.js";
import { type CreatedApp, readManifest, WEBHOOK_PATH } from "../../adapters/github/manifest.js";
import { ExplainedError, messageOf } from "../../core/errors.js";
import { APP_VARIABLES, appendToEnvFile, checkWritable, envFilePath, readEnvFile } from "../env-file.js";
import { openSetupPage } from "./setup-page.js";

export interface SetupOptions {
  url?: string;
  proxy?: string;
  org?: string;
  port?: string;
}

export async function setupCommand(options: SetupOptions): Promise<void> {
  const { env } = process;
  const path = envFilePath(env);
  const stored = await readEnvFile(path);
  refuseSecondApp(stored, path);
  refuseSecondApp(env, "The environment");
  await checkWritable(path);

  const where = { GHE_HOST: env.GHE_HOST || stored.GHE_HOST, GHE_PROTOCOL: env.GHE_PROTOCOL || stored.GHE_PROTOCOL };
  const besides = Object.entries({ ...where, WEBHOOK_PROXY_URL: options.proxy }).filter(
    ([name, value]) => value && value !== stored[name],
  );
  const page = await openSetupPage(
    {
      host: hostOf(where),
      organisation: organisationOf(options),
      manifest: manifestFor(options),
      port: portOf(options),
    },
    (app) => keep(path, app, Object.fromEntries(besides)),
  );
  const { href, port } = page.url;
  console.log(`Open this page in a browser that is signed in to GitHub:\n\n  ${href}\n`);
  console.log(
    `If the browser is on another machine, first run there: ssh -N -L ${port}:127.0.0.1:${port} THIS-MACHINE`,
  );

  const app = await page.created;
  console.log(`\n${app.name} was created, and its credentials are in ${path}.`);
  console.log("Add LLM_MODEL and LLM_API_KEY to that file, check with `fix-me doctor`, and start `fix-me serve`.");
  console.log(`Install the App on your repositories:\n\n  ${app.installUrl}`);
}

function refuseSecondApp(variables: NodeJS.ProcessEnv, place: string): void {
  const taken = APP_VARIABLES.filter((name) => variables[name]?.trim());
  if (taken.length === 0) return;
  throw new ExplainedError(
    `${place} already has ${taken.join(", ")}, and setup replaces no App's credentials. ` +
      "Check that App with `fix-me doctor`, or remove these to create another.",
  );
}

function manifestFor(options: SetupOptions): object {
  const manifest = readManifest();
  const hook = hookUrlOf(options);
  return {
    ...manifest,
    // No two Apps on GitHub share a name, which has 34 characters at most.
    name: `${manifest.name} ${options.org ?? randomBytes(3).toString("hex")}`.slice(0, 34),
    url: new URL(hook).origin,
    hook_attributes: { url: hook, active: true },
  };
}

function hookUrlOf({ url, proxy }: SetupOptions): string {
  const given = url ?? proxy ?? "";
  if (!/^https?:\/\/[^\s@?#]+$/i.test(given) || !URL.canParse(given)) {
    throw new ExplainedError(
      "GitHub needs an address to send webhooks to. Pass this service's public one, with no password or query, as in " +
        "--url https://fix-me.example.com. If it has none, pass a smee channel's as --proxy.",
    );
  }
  const address = new URL(given).href.replace(/\/+$/, "");
  return proxy || address.endsWith(WEBHOOK_PATH) ? address : address + WEBHOOK_PATH;
}

function organisationOf({ org }: SetupOptions): string | undefined {
  if (org === undefined || /^[\w-]+$/.test(org)) return org;
  throw new ExplainedError(`--org is "${org}". Give the organisation's name as its URL has it, such as acme.`);
}

function portOf({ port = "0" }: SetupOptions): number {
  if (/^\d+$/.test(port) && Number(port) <= 65_535) return Number(port);
  throw new ExplainedError(`--port is "${port}". Give a number up to 65535, or leave it out.`);
}

async function keep(path: string, app: CreatedApp, besides: NodeJS.ProcessEnv): Promise<void> {
  await appendToEnvFile(path, "The GitHub App, written by fix-me setup", {
    ...besides,
    APP_ID: String(app.id),
    // One line without quotes is the only form that `docker run --env-file` reads as everything else does.
    PRIVATE_KEY: Buffer.from(app.privateKey).toString("base64"),
    WEBHOOK_SECRET: app.webhookSecret,
  }).catch((cause: unknown) => {
    throw new ExplainedError(
      `${app.name} was created, but ${path} could not be written (${messageOf(cause)}). ` +
        "Mend that, delete the App in GitHub's developer settings, and run setup again.",
    );
  });
}
