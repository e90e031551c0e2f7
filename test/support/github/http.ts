import type { Access, Grant } from "./credentials.js";
import type { GitHub } from "./index.js";
import type { HostedRepository } from "./repository.js";

export interface Reply {
  status: number;
  /** Bytes go as they are; anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** Thrown by a route, to answer in the shape of GitHub's errors. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly detail?: string,
  ) {
    super(message);
  }

  get reply(): Reply {
    const errors = this.detail && [{ code: "custom", message: this.detail }];
    return {
      status: this.status,
      body: { message: this.message, errors, documentation_url: "https://docs.github.com/rest" },
    };
  }
}

export interface Call<Body> {
  github: GitHub;
  /** Null for a caller with no token, or with the App's JWT. */
  grant: Grant | null;
  url: URL;
  /** The media type that was asked for. */
  accept: string;
  body: Body;
  param(name: string): string;
  /** The repository that the path names. */
  readonly repository: HostedRepository;
}

export interface Route {
  /** Such as "GET /users/:login". */
  spec: string;
  method: string;
  pattern: RegExp;
  /** `app` is the App's JWT; the others are a token's permission on the repository. */
  needs: "app" | Access | null;
  handle(call: Call<never>): Reply | Promise<Reply>;
}

/** `:name` matches one segment of the path, and `*name` the rest of it. */
export function route<Body>(
  spec: string,
  needs: Route["needs"],
  handle: (call: Call<Body>) => Reply | Promise<Reply>,
): Route {
  const [method = "", path = ""] = spec.split(" ");
  const pattern = path.replace(/:(\w+)/g, "(?<$1>[^/]+)").replace(/\*(\w+)/, "(?<$1>.+)");
  return { spec, method, pattern: new RegExp(`^${pattern}$`), needs, handle };
}

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const created = (body: unknown): Reply => ({ status: 201, body });
export const invalid = (detail: string): Refusal => new Refusal(422, "Validation Failed", detail);

export function found<T>(value: T | null | undefined): T {
  if (value === null || value === undefined) throw new Refusal(404, "Not Found");
  return value;
}

/** With `key`, the items lie under it, beside their count. */
export function page(url: URL, items: unknown[], key?: string): Reply {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const number = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(number + 1));
  const shown = items.slice((number - 1) * size, number * size);
  return {
    ...ok(key ? { total_count: items.length, [key]: shown } : shown),
    headers: number * size < items.length ? { link: `<${next}>; rel="next"` } : {},
  };
}

export function checkLengths({ faults }: GitHub, { title, body }: { title?: string; body?: string }): void {
  if (title && title.length > 256) throw invalid("title is too long (maximum is 256 characters)");
  if (body && body.length > faults.bodyLimit) {
    throw invalid(`Body is too long (maximum is ${faults.bodyLimit} characters)`);
  }
}
