import { variable } from "../../core/variables.js";

export interface Limits {
  memoryBytes: number;
  cpus: number;
  pids: number;
  diskBytes: number;
}

export function readLimits(env: NodeJS.ProcessEnv): Limits {
  // Half of the quota, but enough for a small project however little is to be kept.
  const diskMegabytes = Math.max(256, Math.round((variable(env, "FIX_ME_DISK_GB") * 1024) / 2));
  return {
    memoryBytes: variable(env, "FIX_ME_SANDBOX_MEMORY"),
    diskBytes: variable(env, "FIX_ME_SANDBOX_DISK") ?? diskMegabytes * 2 ** 20,
    cpus: variable(env, "FIX_ME_SANDBOX_CPUS"),
    pids: variable(env, "FIX_ME_SANDBOX_PIDS"),
  };
}
