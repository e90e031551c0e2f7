import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { authorize } from "./credentials.js";
import { type Call, found, type Reply, type Route } from "./http.js";
import type { GitHub } from "./index.js";
import { appRoutes } from "./routes/app.js";
import { checkRoutes } from "./routes/checks.js";
import { deliveryRoutes } from "./routes/deliveries.js";
import { gitDataRoutes } from "./routes/git-data.js";
import { issueRoutes } from "./routes/issues.js";
import { pullRoutes } from "./routes/pulls.js";
import { registrationRoutes } from "./routes/registration.js";
import { repositoryRoutes } from "./routes/repositories.js";
import { reviewRoutes } from "./routes/reviews.js";

const ROUTES: Route[] = [
  ...appRoutes,
  ...registrationRoutes,
  ...deliveryRoutes,
  ...repositoryRoutes,
  ...issueRoutes,
  ...pullRoutes,
  ...reviewRoutes,
  ...checkRoutes,
  ...gitDataRoutes,
];

/** `path` is without the `/api/v3` or `/api` of an Enterprise Server. */
export async function serveApi(github: GitHub, url: URL, path: string, request: IncomingMessage): Promise<Reply> {
  const { needs, pattern, handle } = found(
    ROUTES.find(({ method, pattern }) => method === request.method && pattern.test(path)),
  );
  const { authorization } = request.headers;
  if (needs === "app") github.credentials.checkJwt(authorization);
  const param = (name: string): string => decodeURIComponent(pattern.exec(path)?.groups?.[name] ?? "");
  const call: Call<never> = {
    github,
    url,
    param,
    grant: needs === "app" ? null : github.credentials.authenticate(authorization),
    body: JSON.parse((await text(request)) || "{}") as never,
    get repository() {
      return found(github.repositories.get(`${param("owner")}/${param("repo")}`));
    },
  };
  if (needs && needs !== "app") authorize(call.grant, call.repository, needs);
  return handle(call);
}
