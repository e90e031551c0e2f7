import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { authorize } from "./credentials.js";
import { type Call, found, Refusal, type Reply, type Route } from "./http.js";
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

export const ROUTES: Route[] = [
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

export interface Exchange {
  route: Route;
  /** Without the `/api/v3` or `/api` of an Enterprise Server. */
  path: string;
  query: URLSearchParams;
  body: unknown;
  reply: Reply;
}

export async function serveApi(github: GitHub, url: URL, path: string, request: IncomingMessage): Promise<Reply> {
  const route = found(ROUTES.find(({ method, pattern }) => method === request.method && pattern.test(path)));
  const body = JSON.parse((await text(request)) || "{}");
  const reply = await answer(github, route, { url, path, body, headers: request.headers }).catch((error) => {
    if (error instanceof Refusal) return error.reply;
    throw error;
  });
  github.observe?.({ route, path, query: url.searchParams, body, reply });
  return reply;
}

async function answer(
  github: GitHub,
  { needs, pattern, handle }: Route,
  { url, path, body, headers }: { url: URL; path: string; body: unknown; headers: IncomingMessage["headers"] },
): Promise<Reply> {
  const { authorization, accept = "" } = headers;
  if (needs === "app") github.credentials.checkJwt(authorization);
  const param = (name: string): string => decodeURIComponent(pattern.exec(path)?.groups?.[name] ?? "");
  const call: Call<never> = {
    github,
    url,
    accept,
    param,
    grant: needs === "app" ? null : github.credentials.authenticate(authorization),
    body: body as never,
    get repository() {
      return found(github.repositories.get(`${param("owner")}/${param("repo")}`));
    },
  };
  if (needs && needs !== "app") authorize(call.grant, call.repository, needs);
  return handle(call);
}
