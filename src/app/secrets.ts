import { privateKeyText } from "../adapters/github/app-credentials.js";
import { Secrets } from "../core/secrets.js";
import { OWN_CREDENTIALS } from "../core/variables.js";
import { readOperatorEnvironment } from "../environment/operator.js";

/** Every secret that the operator has given this process. */
export function secretsOf(env: NodeJS.ProcessEnv): Secrets {
  const database = URL.parse(env.DATABASE_URL ?? "");
  const own = OWN_CREDENTIALS.map((name) =>
    name === "DATABASE_URL" ? database?.password || database?.searchParams.get("password") : env[name]?.trim(),
  );
  return new Secrets([
    ...own.map((value) => value ?? ""),
    privateKeyText(env),
    ...readOperatorEnvironment(env).secrets,
  ]);
}
