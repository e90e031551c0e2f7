import { ExplainedError } from "../../core/errors.js";
import { positiveNumber } from "../../core/variables.js";

export interface Limits {
  memoryBytes: number;
  cpus: number;
  pids: number;
  diskBytes: number;
}

export function readLimits(env: NodeJS.ProcessEnv): Limits {
  const read = (name: string, fallback: string, form: RegExp): string => {
    const value = env[name] || fallback;
    if (form.test(value) && Number.parseFloat(value) > 0) return value;
    throw new ExplainedError(`${name} is "${value}". Give it a value such as ${fallback}, or unset it.`);
  };
  const bytes = (name: string, fallback: string): number => {
    const size = read(name, fallback, /^\d+(\.\d+)?[mg]b?$/i);
    return Math.ceil(Number.parseFloat(size) * (/g/i.test(size) ? 1024 : 1)) * 2 ** 20;
  };
  // Half of the quota, but enough for a small project however little is to be kept.
  const disk = Math.max(256, Math.round((positiveNumber(env, "FIX_ME_DISK_GB", 30) * 1024) / 2));
  return {
    memoryBytes: bytes("FIX_ME_SANDBOX_MEMORY", "4g"),
    diskBytes: bytes("FIX_ME_SANDBOX_DISK", `${disk}m`),
    cpus: Number(read("FIX_ME_SANDBOX_CPUS", "2", /^\d+(\.\d+)?$/)),
    pids: Number(read("FIX_ME_SANDBOX_PIDS", "2048", /^\d+$/)),
  };
}
