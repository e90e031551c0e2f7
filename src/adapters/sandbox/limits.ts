import { ExplainedError } from "../../core/errors.js";

export interface Limits {
  memoryBytes: number;
  cpus: number;
  pids: number;
}

export function readLimits(env: NodeJS.ProcessEnv): Limits {
  const read = (name: string, fallback: string, form: RegExp): string => {
    const value = env[name] || fallback;
    if (form.test(value) && Number.parseFloat(value) > 0) return value;
    throw new ExplainedError(`${name} is "${value}". Give it a value such as ${fallback}, or unset it.`);
  };
  const memory = read("FIX_ME_SANDBOX_MEMORY", "4g", /^\d+(\.\d+)?[mg]b?$/i);
  return {
    memoryBytes: Math.ceil(Number.parseFloat(memory) * (/g/i.test(memory) ? 1024 : 1)) * 2 ** 20,
    cpus: Number(read("FIX_ME_SANDBOX_CPUS", "2", /^\d+(\.\d+)?$/)),
    pids: Number(read("FIX_ME_SANDBOX_PIDS", "2048", /^\d+$/)),
  };
}
