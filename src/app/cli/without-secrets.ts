import { Secrets } from "../../core/secrets.js";
import { OWN_CREDENTIALS } from "../../core/variables.js";
import { secretsOf } from "../secrets.js";

/** For the terminal. The text may be about the very setting that keeps set-up's secrets from being read. */
export function withoutSecrets(text: string): string {
  try {
    return secretsOf(process.env).hide(text);
  } catch {
    return new Secrets(OWN_CREDENTIALS.map((name) => process.env[name] ?? "")).hide(text);
  }
}
