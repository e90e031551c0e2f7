import { ExplainedError } from "../../core/errors.js";
import { variable } from "../../core/variables.js";

/** github.com, or the Enterprise Server that the environment names. */
export interface Host {
  web: URL;
  api: string;
  enterprise: boolean;
}

export function hostOf(env: NodeJS.ProcessEnv): Host {
  const server = variable(env, "GHE_HOST");
  if (!server) return { web: new URL("https://github.com"), api: "https://api.github.com", enterprise: false };
  const address = `${variable(env, "GHE_PROTOCOL")}://${server}`;
  if (!/^https?:\/\/[^/@]+\/?$/.test(address) || !URL.canParse(address)) {
    throw new ExplainedError(
      `GHE_PROTOCOL and GHE_HOST give the address ${address}. Set GHE_HOST to a bare name such as github.example.com, ` +
        "and GHE_PROTOCOL to https or http.",
    );
  }
  const web = new URL(address);
  return { web, api: `${web.origin}/api/v3`, enterprise: true };
}
