import type { Provider } from "./providers.js";

const VARIABLES = { openai: "OPENAI_CUSTOM_HEADERS", anthropic: "ANTHROPIC_CUSTOM_HEADERS" };

/**
 * Each SDK's constructor takes headers, which often hold a secret, from the process's environment, and has no option
 * not to. They are hidden from it unless the host is that SDK's maker's.
 */
export function withoutOthersHeaders<Client>(provider: Provider | undefined, construct: () => Client): Client {
  const hidden = Object.entries(VARIABLES)
    .filter(([maker, name]) => maker !== provider?.id && name in process.env)
    .map(([, name]) => [name, process.env[name]] as const);
  for (const [name] of hidden) delete process.env[name];
  try {
    return construct();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}
