import { createHash, timingSafeEqual } from "node:crypto";
import { ExplainedError } from "../../core/errors.js";

const SHORTEST = 32;

/** Null when the pages are off. */
export function readWebToken(env: NodeJS.ProcessEnv): string | null {
  return readToken(env, "FIX_ME_WEB_TOKEN", "the pages");
}

/** A scraper need not hold the token that opens every repository's code, so it can have one of its own. */
export function readMetricsToken(env: NodeJS.ProcessEnv): string | null {
  return readToken(env, "FIX_ME_METRICS_TOKEN", "that token");
}

function readToken(env: NodeJS.ProcessEnv, name: string, opened: string): string | null {
  const token = env[name];
  if (!token) return null;
  if (token.length >= SHORTEST && /^[!-~]+$/.test(token)) return token;
  throw new ExplainedError(
    `${name} must have ${SHORTEST} or more ASCII characters and no spaces. ` +
      `Set it to the output of \`openssl rand -hex 24\`, or unset it to turn ${opened} off.`,
  );
}

/** Whether an Authorization header holds the token, as a bearer token or as the password of any user. */
export function carriesToken(authorization: string | undefined, token: string): boolean {
  const [, scheme = "", value = ""] = /^(bearer|basic) +(\S+)$/i.exec(authorization ?? "") ?? [];
  const isBasic = scheme.toLowerCase() === "basic";
  const given = isBasic ? String(Buffer.from(value, "base64")).replace(/^[^:]*:/, "") : value;
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}
