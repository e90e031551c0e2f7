import type { Lease } from "../lease.js";

const WRITES = /^(ensure|release)/;

/** The same forge, which proves the lease before each write: a worker that has been replaced publishes nothing. */
export function fenced<Port extends object>(forge: Port, lease: Lease): Port {
  const writers = Object.entries(forge)
    .filter(([name]) => WRITES.test(name))
    .map(([name, write]) => [name, (...args: unknown[]) => lease.renew().then(() => write.apply(forge, args))]);
  return { ...forge, ...Object.fromEntries(writers) };
}
