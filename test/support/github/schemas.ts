import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { validate } from "@octokit/graphql-schema";
import { Ajv } from "ajv";
import { fullFormats } from "ajv-formats/dist/formats.js";
import type { Exchange } from "./api.js";

/** Filled by .ci/install/github-schemas.sh. */
export const SCHEMA_FOLDER = fileURLToPath(new URL("../../../node_modules/.cache/github-schemas", import.meta.url));

const OPTIONS = {
  strict: false,
  logger: false,
  formats: fullFormats,
  inlineRefs: false,
  validateSchema: false,
  allErrors: true,
} as const;

type Schema = { properties?: object; $ref?: string };
type Carrier = { $ref?: string; content?: { "application/json"?: { schema: Schema } } };
type Parameter = { $ref?: string; name: string; in: string; required?: boolean; schema: Schema };

interface Operation {
  parameters?: Parameter[];
  requestBody?: Carrier;
  responses: Record<string, Carrier>;
}

interface Description {
  paths: Record<string, Record<string, Operation>>;
  webhooks: Record<string, { post: Operation }>;
  components: Record<string, Record<string, object>>;
}

/** One of GitHub's OpenAPI descriptions. */
class Described {
  readonly document: Description;
  private readonly ajv = new Ajv(OPTIONS);
  /** A path and a query hold only text. */
  private readonly textAjv = new Ajv({ ...OPTIONS, coerceTypes: true });

  constructor(name: string) {
    this.document = JSON.parse(readFileSync(`${SCHEMA_FOLDER}/${name}.json`, "utf8"), asJsonSchema);
    for (const ajv of [this.ajv, this.textAjv])
      ajv.addSchema({ components: { schemas: this.document.components.schemas } }, "github");
  }

  resolve<Part extends { $ref?: string }>(part: Part): Part {
    const [, , kind = "", name = ""] = part.$ref?.split("/") ?? [];
    return (this.document.components[kind]?.[name] as Part | undefined) ?? part;
  }

  schemaOf(carrier: Carrier | undefined): Schema | undefined {
    return carrier && this.resolve(carrier).content?.["application/json"]?.schema;
  }

  faults(what: string, schema: Schema, value: unknown): string[] {
    const check = (typeof value === "string" ? this.textAjv : this.ajv).compile(schema);
    if (check(value)) return [];
    return (check.errors ?? []).map(({ instancePath, message }) => `${what}${instancePath} ${message}`);
  }
}

/** OpenAPI 3.0's `nullable` also holds beside `enum` and `allOf`, where Ajv's does not. */
function asJsonSchema(key: string, value: unknown): unknown {
  if (key === "$ref") return `github${value}`;
  if (typeof value !== "object" || value === null || !("nullable" in value) || typeof value.nullable !== "boolean")
    return value;
  const { nullable, ...rest } = value;
  return nullable ? { if: { type: "null" }, else: rest } : rest;
}

/** Each check gives what GitHub's published schemas have against something; nothing when it is valid. */
export class Schemas {
  private readonly rest = new Described("openapi");
  private readonly webhooks = new Described("openapi-webhooks");

  /** The path's template, such as /users/{username}. A fixed segment wins over a parameter. */
  templateOf(method: string, path: string): string | undefined {
    const segments = path.split("/");
    const fits = (parts: string[]) =>
      parts.length === segments.length && parts.every((part, at) => part.startsWith("{") || part === segments[at]);
    const { paths } = this.rest.document;
    return Object.keys(paths)
      .filter((template) => paths[template]?.[method.toLowerCase()] && fits(template.split("/")))
      .sort()[0];
  }

  exchangeFaults(exchange: Exchange): string[] {
    const { route, path, reply } = exchange;
    const { method } = route;
    if (path === "/graphql") return graphqlFaults(exchange);
    const template = this.templateOf(method, path) ?? "";
    const operation = this.rest.document.paths[template]?.[method.toLowerCase()];
    if (!operation) return [`${method} ${path} is no operation`];
    return [
      ...this.parameterFaults(operation, template, exchange),
      ...this.bodyFaults(operation, exchange.body),
      ...this.replyFaults(operation, reply),
    ].map((fault) => `${method} ${template}: ${fault}`);
  }

  /** `name` is such as issues.labeled. */
  eventFaults(name: string, payload: object): string[] {
    const schema = this.webhooks.schemaOf(
      this.webhooks.document.webhooks[name.replace(/[._]/g, "-")]?.post.requestBody,
    );
    return schema ? this.webhooks.faults(`${name}: `, schema, asSent(payload)) : [`${name} is no event`];
  }

  private parameterFaults(operation: Operation, template: string, { path, query }: Exchange): string[] {
    const declared = (operation.parameters ?? []).map((parameter) => this.rest.resolve(parameter));
    const segments = path.split("/").map(decodeURIComponent);
    const given = [
      ...template
        .split("/")
        .flatMap((part, at) => (part.startsWith("{") ? [["path", part.slice(1, -1), segments[at]]] : [])),
      ...[...query].map((entry) => ["query", ...entry]),
    ];
    return [
      ...given.flatMap(([place, name, value]) => {
        const parameter = declared.find((each) => each.in === place && each.name === name);
        return parameter
          ? this.rest.faults(`${place} ${name}`, parameter.schema, value)
          : [`${place} ${name} is unknown`];
      }),
      ...declared
        .filter(({ name, required }) => required && !given.some(([, each]) => each === name))
        .map(({ name }) => `${name} is missing`),
    ];
  }

  /** GitHub ignores a field that it does not know, so a misspelt one would otherwise pass. */
  private bodyFaults({ requestBody }: Operation, body: unknown): string[] {
    const schema = this.rest.schemaOf(requestBody);
    const known = schema ? this.rest.resolve(schema).properties : {};
    const unknown = Object.keys(body ?? {}).filter((key) => known && !(key in known));
    return [
      ...unknown.map((key) => `body/${key} is unknown`),
      ...(schema ? this.rest.faults("body", schema, body) : []),
    ];
  }

  /** The description leaves out many refusals, which then have the general shape. */
  private replyFaults({ responses }: Operation, { status, body }: Exchange["reply"]): string[] {
    if (!responses[status] && status < 400) return [`status ${status} is unknown`];
    const general = status < 400 ? undefined : { $ref: "github#/components/schemas/basic-error" };
    const schema = this.rest.schemaOf(responses[status]) ?? general;
    return schema ? this.rest.faults(`reply ${status}`, schema, asSent(body)) : [];
  }
}

/** The stand-in runs each operation on the same schema, so its errors cover the variables and the answer. */
function graphqlFaults({ body, reply }: Exchange): string[] {
  const { errors = [] } = reply.body as { errors?: Error[] };
  return [...validate((body as { query: string }).query), ...errors].map(({ message }) => `GraphQL: ${message}`);
}

function asSent(body: unknown): unknown {
  return JSON.parse(body instanceof Buffer ? body.toString() : JSON.stringify(body ?? null));
}
