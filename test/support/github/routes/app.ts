import { APP, type Permissions } from "../credentials.js";
import { created, found, ok, page, Refusal, route } from "../http.js";
import type { GitHub } from "../index.js";
import { appJson, installationJson, profileJson } from "../shapes/accounts.js";

interface TokenRequest {
  repository_ids?: number[];
  repositories?: string[];
  permissions?: Permissions;
}

function installedIn(github: GitHub, installation: number | undefined) {
  return [...github.repositories.values()].filter((repository) => repository.installation === installation);
}

export const appRoutes = [
  route("GET /repos/:owner/:repo/installation", "app", ({ github, repository }) =>
    ok({ ...installationJson(github), id: repository.installation }),
  ),

  route("GET /app", "app", ({ github: { credentials } }) => ok({ ...appJson(APP), ...credentials.registered })),

  route("GET /app/installations", "app", ({ github, url }) => page(url, [installationJson(github)])),

  route("GET /installation/repositories", null, ({ github, grant, url }) => {
    if (grant?.login !== APP.login) throw new Refusal(403, "You must authenticate with an installation access token");
    return page(
      url,
      installedIn(github, grant.installation).map((repository) => repository.json()),
      "repositories",
    );
  }),

  route<TokenRequest>("POST /app/installations/:id/access_tokens", "app", ({ github, body, param }) => {
    const installation = Number(param("id"));
    const all = installedIn(github, installation);
    if (installation !== APP.installation && all.length === 0) throw new Refusal(404, "Not Found");
    const named = body.repositories?.map((short) => found(all.find(({ name }) => name.endsWith(`/${short}`))).id);
    const grant = github.credentials.installationToken(
      body.repository_ids ?? named ?? null,
      body.permissions,
      installation,
    );
    return created({
      token: grant.token,
      expires_at: new Date(grant.expiresAt).toISOString(),
      permissions: grant.permissions,
    });
  }),

  route("GET /user", null, ({ grant }) => {
    if (!grant) throw new Refusal(401, "Requires authentication");
    if (grant.login === APP.login) throw new Refusal(403, "Resource not accessible by integration");
    return ok(profileJson(grant.login));
  }),

  route("GET /users/:login", null, ({ param }) => ok(profileJson(param("login")))),
];
