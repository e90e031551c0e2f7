import { readdirSync, readFileSync } from "node:fs";
import { Octokit } from "@octokit/rest";
import { beforeAll, describe, expect, test } from "vitest";
import { readManifest } from "../../../src/adapters/github/manifest.js";
import { type Exchange, ROUTES } from "../../support/github/api.js";
import { SCHEMA_FOLDER, Schemas } from "../../support/github/schemas.js";
import { EVENTS, eventName } from "../../support/github/webhooks.js";
import { needs } from "../../support/needs.js";
import { installed, serve } from "./rig.js";
import { tour } from "./tour.js";

const ADAPTER = readdirSync("src/adapters/github", { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".ts"))
  .map((name) => readFileSync(`src/adapters/github/${name}`, "utf8"))
  .join("\n");

const unique = (names: (string | undefined)[]) => [...new Set(names)].sort();
const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name = ""]) => name);

/** Every REST operation that the adapter's source names, by one of Octokit's methods or by its route. */
function operationsInSource() {
  const methods = Object.entries(new Octokit({ baseUrl: "http://127.0.0.1" }).rest).flatMap(([scope, methods]) =>
    Object.keys(methods)
      .filter((name) => new RegExp(`\\b${scope}\\s*\\.${name}\\b`).test(ADAPTER))
      .map((name) => Reflect.get(methods, name).endpoint.DEFAULTS),
  );
  return unique([
    ...methods.map(({ method, url }) => `${method} ${url}`),
    ...found(ADAPTER, /"((?:GET|POST|PUT|PATCH|DELETE) \/[^"]+)"/g),
  ]);
}

function eventsHandled() {
  const quoted = found(readFileSync("src/app/webhooks.ts", "utf8"), /\bon\((\[[^\]]+\]|"[^"]+")/g).join();
  return found(quoted, /"([^"]+)"/g);
}

describe("against GitHub's published schemas", () => {
  const present = needs("`bash .ci/install/github-schemas.sh`", `test -s "${SCHEMA_FOLDER}/openapi-webhooks.json"`);
  let schemas: Schemas;
  beforeAll(() => {
    if (present) schemas = new Schemas();
  });

  test("every request of the App, and every reply and event of the stand-in, is valid, and none goes unchecked", async () => {
    const rig = await installed();
    const exchanges: Exchange[] = [];
    rig.github.observe = (exchange) => exchanges.push(exchange);
    rig.github.deliverTo(await serve(rig.app));

    await tour(rig);

    const events = rig.github.webhooks.attempts.map(
      ({ event, payload }) => [eventName(event, payload), payload] as const,
    );
    expect.soft(unique(exchanges.flatMap((exchange) => schemas.exchangeFaults(exchange)))).toEqual([]);
    expect.soft(unique(events.flatMap(([name, payload]) => schemas.eventFaults(name, payload)))).toEqual([]);

    // Whatever is added to the App or to the stand-in must be added to the tour.
    const served = exchanges.filter(({ reply }) => reply.status < 400);
    const rest = served.filter(({ path }) => path !== "/graphql");
    const queries = served.map(({ body }) => (body as { query?: string }).query).join("\n");
    const OPERATION = /(?:^|["`])((?:query|mutation) ?\w*) ?[({]/gm;
    expect.soft(unique(served.map(({ route }) => route.spec))).toEqual(unique(ROUTES.map(({ spec }) => spec)));
    expect
      .soft(unique(rest.map(({ route: { method }, path }) => `${method} ${schemas.templateOf(method, path)}`)))
      .toEqual(operationsInSource());
    expect.soft(unique(found(queries, OPERATION))).toEqual(found(ADAPTER, OPERATION).sort());
    expect.soft(unique(events.map(([name]) => name))).toEqual(unique(EVENTS));
    expect.soft(EVENTS).toEqual(expect.arrayContaining(eventsHandled()));
    const subscribed = eventsHandled().filter((name) => !name.startsWith("installation"));
    expect(unique(subscribed.map((name) => name.split(".")[0]))).toEqual(unique(readManifest().default_events));
  });

  test("a wrong path, parameter, body, reply, query or event is found out", () => {
    const faults = (method: string, address: string, body: object, reply: Exchange["reply"]) => {
      const { pathname: path, searchParams: query } = new URL(address, "http://127.0.0.1");
      return schemas.exchangeFaults({ route: { method } as Exchange["route"], path, query, body, reply }).join("\n");
    };
    const none = { status: 200, body: [] };

    expect(faults("GET", "/repos/a/b/pulls?state=open&per_page=100", {}, none)).toBe("");
    expect(faults("GET", "/repos/a/b/pullz", {}, none)).toContain("is no operation");
    expect(faults("GET", "/repos/a/b/pulls/one/files", {}, none)).toContain("path pull_number must be integer");
    expect(faults("GET", "/repos/a/b/pulls?state=merged&size=1", {}, none)).toMatch(
      /state must be .*\n.*size is unknown/,
    );
    expect(faults("GET", "/repos/a/b/pulls", {}, { status: 200, body: [{}] })).toContain("required property 'head'");
    expect(faults("POST", "/repos/a/b/issues/1/comments", { text: "Hi" }, none)).toMatch(
      /body\/text is unknown\n.*required property 'body'\n.*status 200 is unknown/,
    );
    expect(faults("POST", "/graphql", { query: "{ viewer { nick } }" }, { status: 200, body: {} })).toContain("nick");
    expect(schemas.eventFaults("issues.labeled", { action: "labeled" }).join()).toContain("required property 'issue'");
    expect(schemas.eventFaults("issues.painted", {})).toEqual(["issues.painted is no event"]);
  });
});
