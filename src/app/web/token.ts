import { createHash, timingSafeEqual } from "node:crypto";

/** Whether an Authorization header holds the token, as a bearer token or as the password of any user. */
export function carriesToken(authorization: string | undefined, token: string): boolean {
  const [, scheme = "", value = ""] = /^(bearer|basic) +(\S+)$/i.exec(authorization ?? "") ?? [];
  const isBasic = scheme.toLowerCase() === "basic";
  const given = isBasic ? String(Buffer.from(value, "base64")).replace(/^[^:]*:/, "") : value;
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}
