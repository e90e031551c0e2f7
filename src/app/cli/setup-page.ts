import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Handlebars from "handlebars";
import type { Host } from "../../adapters/github/host.js";
import { type CreatedApp, claimApp, registrationUrl } from "../../adapters/github/manifest.js";
import { ExplainedError, messageOf } from "../../core/errors.js";

export interface SetupForm {
  host: Host;
  organisation: string | undefined;
  manifest: object;
  port: number;
}

interface View {
  text: string;
  form?: { action: string; manifest: string };
  link?: string;
}

const render = Handlebars.compile<View>(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Set up Fix-Me</title>
<body style="font: 1.1rem/1.5 system-ui; max-width: 36rem; margin: 4rem auto">
<h1>Set up Fix-Me</h1>
<p>{{text}}</p>
{{#with form}}
<form method="post" action="{{action}}">
<input type="hidden" name="manifest" value="{{manifest}}">
<button style="font: inherit">Continue on GitHub</button>
</form>
{{/with}}
{{#if link}}<p><a href="{{link}}">Install it on your repositories</a></p>{{/if}}
`);

const WELCOME =
  "GitHub will create a private App, whose name you can change there, and then send you back to this page.";

/** Serves GitHub's manifest flow on loopback, until `keep` has been given one App or has failed to keep it. */
export async function openSetupPage(
  { host, organisation, manifest, port }: SetupForm,
  keep: (app: CreatedApp) => Promise<void>,
): Promise<{ url: URL; created: Promise<CreatedApp> }> {
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause: unknown) => {
    throw new ExplainedError(`The page cannot be served (${messageOf(cause)}). Give --port a free port.`);
  });
  // Without this, another user of the machine, or any web page, could have Fix-Me adopt an App of theirs.
  const state = randomUUID();
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const form = {
    action: registrationUrl(host, organisation, state),
    manifest: JSON.stringify({ ...manifest, redirect_url: `${origin}/created` }),
  };

  async function answer(query: URLSearchParams, response: ServerResponse): Promise<CreatedApp | undefined> {
    if (query.get("state") !== state) return show(response, 403, { text: "Open the link that fix-me setup printed." });
    const code = query.get("code");
    if (!code) return show(response, 200, { text: WELCOME, form });
    const app = await claimApp(host, code).catch((error: unknown) => show(response, 502, { text: messageOf(error) }));
    if (!app) return undefined;
    await keep(app).catch(async (error: unknown) => {
      await show(response, 500, { text: messageOf(error) });
      throw error;
    });
    await show(response, 200, { text: `${app.name} exists, and its credentials are stored.`, link: app.installUrl });
    return app;
  }

  const created = new Promise<CreatedApp>((resolve, reject) => {
    server.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      answer(query, response).then((app) => app && resolve(app), reject);
    });
  });
  return {
    url: new URL(`/?state=${state}`, origin),
    created: created.finally(() => server.close().closeAllConnections()),
  };
}

/** Resolves once the page has been sent, or its reader has gone. */
async function show(response: ServerResponse, status: number, view: View): Promise<undefined> {
  response.writeHead(status, { "content-type": "text/html; charset=utf-8", "cache-control": "no-store" });
  response.end(render(view));
  if (!response.closed) await once(response, "close");
}
