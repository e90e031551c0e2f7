import { generateKeyPairSync, randomBytes, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { Refusal } from "./http.js";
import type { HostedRepository } from "./repository.js";

export type Access = `${string}:${"read" | "write"}`;
export type Permissions = Record<string, string>;

/** What one token may do. */
export interface Grant {
  token: string;
  login: string;
  /** Missing from a person's token. */
  installation?: number;
  /** Null for every repository of the installation. */
  repositoryIds: number[] | null;
  permissions: Permissions;
  expiresAt: number;
}

export const APP = { id: 4242, slug: "fix-me", login: "fix-me[bot]", userId: 9001, installation: 77 };

/** Every repository starts with this person as its admin. */
export const MAINTAINER = "maintainer";

// One pair serves every stand-in of a process, since making it is slow.
const KEYS = generateKeyPairSync("rsa", { modulusLength: 2048 });
const HOUR = 3_600_000;
const MANIFEST = parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8"));

export class Credentials {
  /** What the App asks for. */
  readonly registered = { permissions: { ...MANIFEST.default_permissions }, events: [...MANIFEST.default_events] };
  /** What the installation was granted: at first, exactly what app.yml asks for. */
  readonly permissions: Permissions = { ...MANIFEST.default_permissions };
  events: string[] = [...MANIFEST.default_events];
  suspended = false;
  readonly grants: Grant[] = [];
  readonly webhookSecret = randomBytes(16).toString("hex");
  readonly privateKey = KEYS.privateKey.export({ type: "pkcs1", format: "pem" }).toString();

  checkJwt(authorization = ""): void {
    const [header, claims = "", signature = ""] = authorization.replace(/^bearer /i, "").split(".");
    const signed = Buffer.from(`${header}.${claims}`);
    if (!verify("RSA-SHA256", signed, KEYS.publicKey, Buffer.from(signature, "base64url"))) {
      throw new Refusal(401, "A JSON web token could not be decoded");
    }
    const { iss, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
    if (Number(iss) !== APP.id) throw new Refusal(401, "'Issuer' claim ('iss') names no App");
    if (exp * 1000 < Date.now()) throw new Refusal(401, "'Expiration time' claim ('exp') is in the past");
  }

  installationToken(
    repositoryIds: number[] | null,
    permissions = this.permissions,
    installation = APP.installation,
  ): Grant {
    if (this.suspended) throw new Refusal(403, "This installation has been suspended");
    const asked = Object.entries(permissions).map(([name, level]) => `${name}:${level}` as Access);
    if (!asked.every((access) => permits(this.permissions, access))) {
      throw new Refusal(422, "The permissions requested are not granted to this installation.");
    }
    const token = `ghs_${APP.id}_${randomBytes(30).toString("base64url")}.${randomBytes(30).toString("base64url")}`;
    return this.grant({
      token,
      login: APP.login,
      installation,
      repositoryIds,
      permissions: { ...permissions, metadata: "read" },
    });
  }

  /** A person's token, as the CLI takes in GITHUB_TOKEN. */
  personalToken(login: string): string {
    const permissions = { metadata: "read", contents: "write", issues: "write", pull_requests: "write" };
    return this.grant({ token: `ghp_${randomBytes(18).toString("hex")}`, login, repositoryIds: null, permissions })
      .token;
  }

  /** An installation from before the App asked to see CI, whose owner has not approved that yet. */
  withoutNewerPermissions(): void {
    for (const name of ["actions", "checks", "statuses"]) delete this.permissions[name];
    this.events = this.events.filter((event) => !["check_run", "workflow_run", "status"].includes(event));
    this.expireTokens();
  }

  expireTokens(): void {
    for (const grant of this.grants) grant.expiresAt = 0;
  }

  /** Takes the forms that the API and git use. Null when there is no token. */
  authenticate(authorization: string | undefined): Grant | null {
    if (!authorization) return null;
    const [scheme, value = ""] = authorization.split(" ");
    const token = scheme?.toLowerCase() === "basic" ? Buffer.from(value, "base64").toString().split(":")[1] : value;
    const grant = this.grants.find((each) => each.token === token);
    if (!grant || grant.expiresAt <= Date.now()) throw new Refusal(401, "Bad credentials");
    return grant;
  }

  private grant(scope: Omit<Grant, "expiresAt">): Grant {
    const grant = { ...scope, expiresAt: Date.now() + HOUR };
    this.grants.push(grant);
    return grant;
  }
}

function permits(permissions: Permissions, access: Access): boolean {
  const [name = "", level] = access.split(":");
  return permissions[name] === "write" || permissions[name] === level;
}

export function authorize(grant: Grant | null, repository: HostedRepository, access: Access): void {
  if (!repository.isPrivate && access.endsWith(":read")) return;
  const installed = (grant?.installation ?? repository.installation) === repository.installation;
  const covered = grant !== null && installed && (grant.repositoryIds?.includes(repository.id) ?? true);
  if (!covered && repository.isPrivate) throw new Refusal(404, "Not Found");
  if (!grant) throw new Refusal(401, "Requires authentication");
  if (repository.archived && access.endsWith(":write"))
    throw new Refusal(403, "Repository was archived so is read-only.");
  if (!covered || !permits(grant.permissions, access)) throw new Refusal(403, "Resource not accessible by integration");
}
