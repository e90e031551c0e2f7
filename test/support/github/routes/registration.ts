import { APP } from "../credentials.js";
import { created, ok, Refusal, route } from "../http.js";
import { appJson } from "../shapes/accounts.js";

/** What GitHub's page sends a browser back with, once someone has created the App there. */
export const MANIFEST_CODE = "a180b1a3d263c81bc6441d7b990bae27";

export const registrationRoutes = [
  route("POST /app-manifests/:code/conversions", null, ({ github, param }) => {
    if (param("code") !== MANIFEST_CODE) throw new Refusal(404, "Not Found");
    const { privateKey, webhookSecret } = github.credentials;
    return created({
      ...appJson(APP),
      client_id: "Iv1.8a61f9b3a7aba766",
      client_secret: "1726be1638095a19edd134c77bde3aa2ece1e5d8",
      webhook_secret: webhookSecret,
      pem: privateKey,
    });
  }),

  route("GET /app/hook/config", "app", ({ github: { webhooks } }) => {
    if (!webhooks.url) throw new Refusal(404, "Not Found");
    return ok({ url: webhooks.url, content_type: "json", insecure_ssl: "0", secret: "********" });
  }),
];
