import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { useHostProxy } from "../../adapters/host-proxy.js";
import { checkVariables, mistypedVariables } from "../../core/variables.js";
import { readOperatorEnvironment } from "../../environment/operator.js";
import { readRules } from "../../jobs/worker/guard/rules.js";
import { type Diagnosis, type DoctorCheck, examine, ok, warning } from "../doctor/finding.js";
import { githubChecks } from "../doctor/github.js";
import { checkDisk, checkGit, checkSandbox } from "../doctor/machine.js";
import { checkModel, checkPrice } from "../doctor/model.js";
import { checkEmbeddings } from "../doctor/search.js";
import { envFilePath, loadEnvFile } from "../env-file.js";
import { inspectStore } from "../wiring.js";
import { withoutSecrets } from "./without-secrets.js";

export async function doctorCommand({ json }: { json?: boolean }): Promise<void> {
  const { env } = process;
  const checks: Record<string, DoctorCheck> = {
    // First, since it reads the file from which the others get their variables.
    variables: () => examineVariables(env),
    ...githubChecks(env),
    git: checkGit,
    sandbox: () => checkSandbox(env),
    store: async () => ok(`${await inspectStore(env)}.`),
    model: () => checkModel(env),
    price: () => checkPrice(env),
    embeddings: () => checkEmbeddings(env),
    disk: () => checkDisk(env),
  };

  const findings = [];
  for (const [name, check] of Object.entries(checks)) {
    const { status, message } = await examine(check);
    const shown = withoutSecrets(message.trim());
    findings.push({ name, status, message: shown });
    if (!json) console.log(`${status.padEnd(9)}${name.padEnd(15)}${shown.replaceAll("\n", "\n".padEnd(25))}`);
  }
  const healthy = findings.every(({ status }) => status !== "failed");
  if (json) console.log(JSON.stringify({ version: 1, ok: healthy, checks: findings }));
  process.exitCode = healthy ? 0 : 1;
}

async function examineVariables(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const leftOut = await loadEnvFile(env);
  checkVariables(env);
  await useHostProxy(env);
  readOperatorEnvironment(env);
  readRules(env);
  const path = envFilePath(env);
  const isShared = existsSync(path) && (await stat(path)).mode & 0o044;
  const warnings = [
    leftOut,
    ...mistypedVariables(env),
    isShared && `Other users can read ${path}. Run chmod 600 on it.`,
  ].filter(Boolean);
  if (warnings.length > 0) return warning(warnings.join("\n"));
  if (!existsSync(path)) return ok("Read from the environment; there is no .env here.");
  const note = env.FIX_ME_ENV_FILE ? "" : " `fix-me fix` reads that file only if FIX_ME_ENV_FILE names it.";
  return ok(`Read from the environment and ${path}.${note}`);
}
