import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { ExplainedError, messageOf } from "../core/errors.js";
import { code } from "../core/markdown/safe.js";
import type { Routes } from "../core/ports/sandbox.js";
import { readQuota } from "../core/quota.js";
import { credentialsIn, SHORTEST_SECRET } from "../core/secrets.js";
import { certificateVariables } from "../core/toolchains.js";
import { allowList, listed, matches, OWN_CREDENTIALS, variable } from "../core/variables.js";
import { TOOLCHAINS } from "../ecosystems/ecosystems.js";
import { isMirrorVariable, PUBLIC_REGISTRIES } from "../ecosystems/packages.js";
import { isProxyVariable, mirrorHosts, proxyPasswords } from "./mirrors.js";

/** What set-up is given so that it can reach packages. No other command sees any of it. */
export interface SetupAccess {
  env: Record<string, string>;
  secrets: Record<string, string>;
  /** Certificate bundles by the variable that names them. The host's paths mean nothing in a sandbox. */
  certificates: Record<string, string>;
  routes: Routes;
}

export interface OperatorEnvironment {
  imageFor(detected: string): string;
  /** Throws an ExplainedError unless the operator allows the image, by its own name or by the one mapped to it. */
  checkImage(wanted: string, image: string): void;
  allowsImage(detected: string): boolean;
  accessFor(repository: string): SetupAccess;
  /** Every repository's, for set-up, and the passwords of the host's proxies. */
  secrets: string[];
  setupSeconds: number;
  snapshotBytes: number;
}

const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).default({});
const rulesSchema = z.record(z.string().min(1), z.strictObject({ env: variables, secrets: variables }));
type Rule = z.infer<typeof rulesSchema>[string];

/** Throws an ExplainedError for a setting that is wrong, so call it at start-up. */
export function readOperatorEnvironment(env: NodeJS.ProcessEnv): OperatorEnvironment {
  const images = listed(env.FIX_ME_IMAGES).map(imageRule);
  const allowed = allowList(env.FIX_ME_ALLOWED_IMAGES);
  const certificates = hostCertificates(env);
  const rules: [string, Rule][] = [
    ["*", { env: hostNetworkVariables(env), secrets: namedSecrets(env) }],
    ...Object.entries(env.FIX_ME_SETUP_FILE ? readRules(env.FIX_ME_SETUP_FILE) : {}),
  ];
  for (const [, rule] of rules) checkRule(rule);
  checkMirrors(
    env,
    rules.map(([, rule]) => rule),
  );
  const imageFor = (detected: string): string =>
    images.find(({ glob }) => matches(detected, glob))?.image.replaceAll("{image}", detected) ?? detected;
  return {
    imageFor,
    allowsImage: (detected) => allowed(detected) || allowed(imageFor(detected)),
    checkImage(wanted, image) {
      if (allowed(image) || allowed(wanted)) return;
      const choices = listed(env.FIX_ME_ALLOWED_IMAGES).map((glob) => code(glob));
      throw new ExplainedError(
        `Whoever operates Fix-Me does not allow the image ${code(wanted)}. Set \`environment.image\` to one that matches ${choices.join(", ")}.`,
      );
    },
    secrets: [...rules.flatMap(([, rule]) => Object.values(rule.secrets)), ...proxyPasswords(env)],
    accessFor(repository) {
      const chosen = rules.filter(([glob]) => matches(repository, glob)).map(([, rule]) => rule);
      const plain = Object.fromEntries(chosen.flatMap((rule) => Object.entries(rule.env)));
      const secrets = Object.fromEntries(chosen.flatMap((rule) => Object.entries(rule.secrets)));
      const given = { ...plain, ...secrets };
      const mirrors = mirrorHosts(partOf(given, "for set-up"));
      return {
        env: partOf(plain, "for set-up"),
        secrets: partOf(secrets, "for set-up"),
        certificates,
        routes: { registries: PUBLIC_REGISTRIES, mirrors, proxies: partOf(given, "for the host"), only: null },
      };
    },
    setupSeconds: variable(env, "FIX_ME_SETUP_MINUTES") * 60,
    snapshotBytes: readQuota(env).snapshotBytes,
  };
}

/** A proxy is chained on the host, so its address and password enter no sandbox. */
function partOf(given: Record<string, string>, part: "for set-up" | "for the host"): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given).filter(([name]) => isProxyVariable(name) === (part === "for the host")),
  );
}

function imageRule(entry: string): { glob: string; image: string } {
  const [glob, image, ...rest] = entry.split("=");
  if (glob && image && rest.length === 0) return { glob, image };
  throw new ExplainedError(`FIX_ME_IMAGES has "${entry}". Write each entry as GLOB=IMAGE, such as node:*=my/node:22.`);
}

/** An address with a password in it is a secret, which no repository gets unless the operator says so. */
function hostNetworkVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value && isMirrorVariable(name) && !holdsPassword(value) ? [[name, value]] : [],
    ),
  );
}

/** An `@` in an address's path is no sign of one: it may name a scope, or a view of a feed. */
function holdsPassword(value: string): boolean {
  return value.split(/[\s,|]/).some((part) => part.includes("@") && !/^[^@]*:\/\/[\w.-]+(:\d+)?\//.test(part));
}

/** Without its mirror, set-up would quietly install whatever has the same name on the public index. */
function checkMirrors(env: NodeJS.ProcessEnv, rules: Rule[]): void {
  const given = new Set(rules.flatMap((rule) => Object.keys({ ...rule.env, ...rule.secrets })));
  const withheld = Object.keys(env).filter((name) => env[name] && isMirrorVariable(name) && !given.has(name));
  if (withheld.length === 0) return;
  throw new ExplainedError(
    `There is a password in ${withheld.join(" and ")}, which set-up is not given unasked. ` +
      `To give it to every repository, add ${withheld.join(",")} to FIX_ME_SETUP_SECRETS. ` +
      `To give it to some, put it under "secrets" in FIX_ME_SETUP_FILE. To use the public index, unset it.`,
  );
}

function hostCertificates(env: NodeJS.ProcessEnv): Record<string, string> {
  const bundles: Record<string, string> = {};
  for (const name of certificateVariables(TOOLCHAINS)) {
    const path = env[name];
    if (!path) continue;
    // A bundle may hold a private key beside its certificates.
    const found = readNamedFile(name, path).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    if (found) bundles[name] = `${found.join("\n")}\n`;
  }
  return bundles;
}

function namedSecrets(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    listed(env.FIX_ME_SETUP_SECRETS).map((name) => {
      const value = env[name];
      if (OWN_CREDENTIALS.includes(name)) {
        throw new ExplainedError(
          `FIX_ME_SETUP_SECRETS names ${name}, which is Fix-Me's own and may not enter a sandbox. Give set-up a read-only token under another name.`,
        );
      }
      if (!value) {
        throw new ExplainedError(
          "FIX_ME_SETUP_SECRETS names a variable that is not set. List the names of variables, not their values, and set each.",
        );
      }
      return [name, value];
    }),
  );
}

function readNamedFile(variable: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (cause) {
    throw new ExplainedError(
      `${variable} names a file that cannot be read (${messageOf(cause)}). Correct or unset it.`,
    );
  }
}

function readRules(path: string): Record<string, Rule> {
  const text = readNamedFile("FIX_ME_SETUP_FILE", path);
  let document: unknown;
  try {
    // Pretty errors quote the line, which may hold a secret.
    document = parse(text, { schema: "failsafe", prettyErrors: false });
  } catch (cause) {
    throw new ExplainedError(`${path} is not valid YAML (${messageOf(cause)}). Correct it.`);
  }
  const rules = rulesSchema.safeParse(document ?? {});
  if (rules.success) return rules.data;
  throw new ExplainedError(
    `${path} should map repositories to "env" and "secrets", each a map of variables. Correct this:\n${z.prettifyError(rules.error)}`,
  );
}

function checkRule({ env, secrets }: Rule): void {
  for (const [name, value] of Object.entries(env)) {
    if (credentialsIn(value).length > 0) {
      throw new ExplainedError(`${name} has credentials in its address. Move it from "env" to "secrets".`);
    }
  }
  for (const [name, value] of Object.entries(secrets)) {
    if (value.length < SHORTEST_SECRET) {
      throw new ExplainedError(
        `The secret ${name} is too short to be told from other text and kept out of snapshots. Use ${SHORTEST_SECRET} characters or more, or put it under "env" if it is no secret.`,
      );
    }
  }
}
