import { ExplainedError } from "../../core/errors.js";

/** github.com, or the Enterprise Server that the environment names. */
export interface Host {
  web: URL;
  api: string;
  enterprise: boolean;
}

export function hostOf({ GHE_HOST, GHE_PROTOCOL }: NodeJS.ProcessEnv): Host {
  if (!GHE_HOST) return { web: new URL("https://github.com"), api: "https://api.github.com", enterprise: false };
  const address = `${GHE_PROTOCOL || "https"}://${GHE_HOST}`;
  if (!/^https?:\/\/[^/@]+\/?$/.test(address) || !URL.canParse(address)) {
    throw new ExplainedError(
      `GHE_PROTOCOL and GHE_HOST give the address ${address}. Set GHE_HOST to a bare name such as github.example.com, ` +
        "and GHE_PROTOCOL to https or http.",
    );
  }
  const web = new URL(address);
  return { web, api: `${web.origin}/api/v3`, enterprise: true };
}
