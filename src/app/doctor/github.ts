import { readManifest, WEBHOOK_PATH } from "../../adapters/github/manifest.js";
import { type Grants, type Registration, readRegistration, tokenHolder } from "../../adapters/github/registration.js";
import { count } from "../../core/text.js";
import { variable } from "../../core/variables.js";
import { APP_VARIABLES } from "../env-file.js";
import { type Diagnosis, type DoctorCheck, failed, ok, skipped, warning } from "./finding.js";

const LEVELS = [undefined, "read", "write", "admin"];
/** Fix-Me works without it, and an App that version 0.1 made lacks it. */
const OPTIONAL_EVENT = "push";

/** In order: those after `credentials` use what it has read. */
export function githubChecks(env: NodeJS.ProcessEnv): Record<string, DoctorCheck> {
  let app: Registration | undefined;
  const ofApp =
    (check: (app: Registration) => Promise<Diagnosis>): DoctorCheck =>
    async () =>
      app ? check(app) : skipped("This needs a working App.");
  return {
    async credentials() {
      if (!APP_VARIABLES.some((name) => env[name]))
        return skipped("No App is set up. Only `fix-me serve` needs one, and `fix-me setup` creates it.");
      app = await readRegistration(env);
      return ok(`GitHub knows them as the App ${app.name}.`);
    },
    permissions: ofApp(checkPermissions),
    installations: ofApp(checkInstallations),
    webhook: ofApp((app) => checkHook(app, env)),
    token: () => checkToken(env),
  };
}

function lacking({ permissions, events }: Grants): string {
  const { default_permissions, default_events } = readManifest();
  return [
    ...Object.entries(default_permissions)
      .filter(([name, level]) => LEVELS.indexOf(permissions[name]) < LEVELS.indexOf(level))
      .map(([name, level]) => `${level} access to ${name}`),
    ...default_events
      .filter((event) => event !== OPTIONAL_EVENT && !events.includes(event))
      .map((event) => `the ${event} event`),
  ].join(", ");
}

async function checkPermissions(app: Registration): Promise<Diagnosis> {
  const where = "under Permissions & events in the App's settings";
  const missing = lacking(app);
  if (missing) return failed(`The App lacks ${missing}. Add that ${where}.`);
  const warnings = [
    app.permissions.workflows && `The App may change workflows, which it never needs to. Take that away ${where}.`,
    !app.events.includes(OPTIONAL_EVENT) &&
      `The App lacks the ${OPTIONAL_EVENT} event, so it tells of a conflict only after a merged pull request. Add that ${where}.`,
  ].filter(Boolean);
  return warnings.length > 0 ? warning(warnings.join("\n")) : ok("The App has every permission and event of app.yml.");
}

async function checkInstallations(app: Registration): Promise<Diagnosis> {
  const installations = await app.installations();
  if (installations.length === 0) return warning(`The App is installed nowhere yet. Install it at ${app.installUrl}`);
  const faults = installations.flatMap(({ owner, settingsUrl, suspended, ...grants }) => {
    if (suspended) return `It is suspended on ${owner}. Lift that at ${settingsUrl}`;
    const missing = lacking(grants);
    return missing ? `On ${owner} it lacks ${missing}. Once the App asks for that, accept it at ${settingsUrl}` : [];
  });
  return faults.length > 0 ? failed(faults.join("\n")) : ok(`${count(installations.length, "installation")} in order.`);
}

async function checkHook(app: Registration, env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const hook = await app.hook();
  const proxy = env.WEBHOOK_PROXY_URL?.trim().replace(/\/+$/, "");
  const wanted = proxy ? "WEBHOOK_PROXY_URL" : `https://YOUR-HOST${WEBHOOK_PATH}`;
  const mend = `In the App's settings, make the webhook active and set its URL to ${wanted}.`;
  if (!hook) return failed(`The App sends no webhooks. ${mend}`);
  if (!hook.sendsJson)
    return failed("Webhooks are sent as forms. Set content_type to json with PATCH /app/hook/config.");
  const url = hook.url.replace(/\/*(\?.*)?$/, "");
  // A reverse proxy may be rewriting the path.
  if (proxy ? url !== proxy : !url.endsWith(WEBHOOK_PATH)) return warning(`Webhooks go to ${url}. ${mend}`);

  const [last] = hook.deliveries;
  const target = proxy ? "the proxy" : url;
  if (!last) return ok(`Webhooks go to ${target}. None has been sent yet.`);
  const failures = hook.deliveries.filter(({ result }) => result !== "OK").length;
  const record = `${failures} of the last ${hook.deliveries.length} deliveries to ${target} failed`;
  if (last.result === "OK") return ok(`${record}.`);
  const advice =
    last.status === 400
      ? "Check that WEBHOOK_SECRET is the App's webhook secret."
      : "Check that `fix-me serve` is running, and that GitHub can reach it there.";
  return warning(`${record}, the latest with "${last.result}". ${advice}`);
}

async function checkToken(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const token = variable(env, "GITHUB_TOKEN");
  if (!token) return skipped("GITHUB_TOKEN is not set. `fix-me fix URL` needs it for a private repository or --pr.");
  if (!/^[!-~]+$/.test(token)) return failed("GITHUB_TOKEN has a character that no token has. Copy it again.");
  return ok(`GITHUB_TOKEN is live, and belongs to ${(await tokenHolder(env, token)) ?? "an App or a workflow"}.`);
}
