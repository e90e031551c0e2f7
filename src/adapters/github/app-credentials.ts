import { createPrivateKey } from "node:crypto";
import { getPrivateKey } from "@probot/get-private-key";
import { ExplainedError } from "../../core/errors.js";

export const KEY_ADVICE = "Check that APP_ID and PRIVATE_KEY belong to one App, and this machine's clock.";

export function appCredentials(env: NodeJS.ProcessEnv): { appId: number; privateKey: string; secret: string } {
  const { APP_ID = "", WEBHOOK_SECRET: secret = "" } = env;
  if (!/^[1-9]\d*$/.test(APP_ID.trim())) {
    throw new ExplainedError(
      `APP_ID is ${APP_ID ? "not a number" : "not set"}. Set it to the App ID on your GitHub App's settings page.`,
    );
  }
  const privateKey = privateKeyOf(env);
  // Probot would take "development" for a missing secret, and anyone could then sign a webhook.
  if (["", "development"].includes(secret.trim())) {
    throw new ExplainedError(
      `WEBHOOK_SECRET is ${secret.trim() ? '"development", which anyone can guess' : "not set"}. ` +
        "Set it to a long random value, and give your GitHub App the same webhook secret.",
    );
  }
  return { appId: Number(APP_ID), privateKey, secret };
}

/** The App's key as its .pem file has it; empty when there is none to read, which `appCredentials` explains. */
export function privateKeyText({ PRIVATE_KEY, PRIVATE_KEY_PATH }: NodeJS.ProcessEnv): string {
  if (!PRIVATE_KEY && !PRIVATE_KEY_PATH) return "";
  try {
    return getPrivateKey({ env: { PRIVATE_KEY, PRIVATE_KEY_PATH } }) ?? "";
  } catch {
    return "";
  }
}

function privateKeyOf(env: NodeJS.ProcessEnv): string {
  const { PRIVATE_KEY, PRIVATE_KEY_PATH } = env;
  const advice =
    "Generate a private key on your GitHub App's settings page, then put the whole .pem file's text in PRIVATE_KEY " +
    "or its path in PRIVATE_KEY_PATH.";
  if (!PRIVATE_KEY && !PRIVATE_KEY_PATH) throw new ExplainedError(`PRIVATE_KEY is not set. ${advice}`);
  try {
    return createPrivateKey(privateKeyText(env)).export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    const fault = PRIVATE_KEY ? "PRIVATE_KEY is not a private key" : "PRIVATE_KEY_PATH names no readable private key";
    throw new ExplainedError(`${fault}. ${advice}`);
  }
}
