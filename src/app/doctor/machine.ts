import { existsSync } from "node:fs";
import { access, constants, mkdtemp, rm, stat, statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import semver from "semver";
import { gitVersion } from "../../adapters/git/version.js";
import { createSandboxes } from "../../adapters/sandbox/sandboxes.js";
import { messageOf } from "../../core/errors.js";
import type { Sandboxes } from "../../core/ports/sandbox.js";
import { readQuota } from "../../core/quota.js";
import { variable } from "../../core/variables.js";
import { TOOLCHAINS } from "../../ecosystems/ecosystems.js";
import { GENERAL_IMAGE } from "../../environment/detect/general.js";
import { readOperatorEnvironment } from "../../environment/operator.js";
import { dataPath } from "../data-folder.js";
import { type Diagnosis, failed, ok, warning } from "./finding.js";

/** Less than one repository's dependencies often take. */
const LEAST_FREE_BYTES = 1e9;
/** Enough to pull an image. */
const SANDBOX_PATIENCE_MS = 10 * 60_000;

export async function checkGit(): Promise<Diagnosis> {
  const version = semver.coerce(await gitVersion());
  const advice = "Install git 2.38 or later.";
  if (!version) return failed(`There is no git on the PATH. ${advice}`);
  // Fix-Me hands git its settings in variables, which older versions ignore.
  if (semver.lt(version, "2.32.0")) return failed(`git ${version} is too old. ${advice}`);
  if (semver.lt(version, "2.38.0")) return warning(`git ${version} is too old for follow-ups. ${advice}`);
  return ok(`git ${version}.`);
}

export async function checkSandbox(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const kind = variable(env, "FIX_ME_SANDBOX");
  const image = readOperatorEnvironment(env).imageFor(GENERAL_IMAGE);
  const dataDir = await mkdtemp(join(tmpdir(), "fix-me-doctor-"));
  try {
    return await tryOut(createSandboxes(kind, { toolchains: TOOLCHAINS, dataDir, env }), image);
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

async function tryOut(sandboxes: Sandboxes, image: string): Promise<Diagnosis> {
  const { kind } = sandboxes;
  const warnings = await sandboxes.probe();
  const signal = AbortSignal.timeout(SANDBOX_PATIENCE_MS);
  const sandbox = await sandboxes.start({ from: { image }, network: true, signal });
  const { exitCode, output } = await sandbox.run("git version", { timeoutSeconds: 60 }).finally(() => sandbox.close());
  if (exitCode !== 0) return failed(`A ${kind} sandbox cannot run git. Install git where it can see it.\n${output}`);
  if (kind === "none")
    return warning("FIX_ME_SANDBOX is none: commands run on this machine itself. Set it to docker or bubblewrap.");
  const ran = `A ${kind} sandbox ran a command${kind === "docker" ? ` in ${image}` : ""}.`;
  return warnings.length > 0 ? warning([ran, ...warnings].join("\n")) : ok(ran);
}

export async function checkDisk(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const folder = dataPath(env);
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const elsewhere = "Set FIX_ME_DATA to a folder that you can write to.";
  if (!(await stat(nearest)).isDirectory()) return failed(`${nearest} is not a folder. ${elsewhere}`);
  const denied = await access(nearest, constants.W_OK).then(() => null, messageOf);
  if (denied) return failed(`${folder} cannot be written to (${denied}). ${elsewhere}`);

  const { bavail, bsize } = await statfs(nearest);
  const free = bavail * bsize;
  const { snapshotBytes, copyBytes, journalBytes } = readQuota(env);
  const room = `${(free / 1e9).toFixed(1)} GB are free for ${folder}`;
  if (free < LEAST_FREE_BYTES) return failed(`Only ${room}. Free some space, or move FIX_ME_DATA to a larger disk.`);
  if (free < snapshotBytes + copyBytes + journalBytes)
    return warning(`${room}, which is less than Fix-Me may use. Lower FIX_ME_DISK_GB, or free some space.`);
  return ok(`${room}.`);
}
