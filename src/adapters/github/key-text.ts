import { getPrivateKey } from "@probot/get-private-key";

/** The App's key as its .pem file has it; empty when there is none to read, which `appCredentials` explains. */
export function privateKeyText({ PRIVATE_KEY, PRIVATE_KEY_PATH }: NodeJS.ProcessEnv): string {
  if (!PRIVATE_KEY && !PRIVATE_KEY_PATH) return "";
  try {
    return getPrivateKey({ env: { PRIVATE_KEY, PRIVATE_KEY_PATH } }) ?? "";
  } catch {
    return "";
  }
}
