import { join, resolve } from "node:path";
import type { Sandboxes, SandboxKind } from "../../core/ports/sandbox.js";
import type { Toolchain } from "../../core/toolchains.js";
import { bubblewrapSandboxes } from "./bubblewrap.js";
import { dockerSandboxes } from "./docker.js";
import { unisolatedSandboxes } from "./none.js";
import { withLeases } from "./snapshot-leases.js";

const KINDS = { docker: dockerSandboxes, bubblewrap: bubblewrapSandboxes, none: unisolatedSandboxes };

/** Throws an ExplainedError for a wrong setting in `env`. Whether the kind works here is for `probe` to say. */
export function createSandboxes(
  kind: SandboxKind,
  options: { dataDir: string; env: NodeJS.ProcessEnv; toolchains: Toolchain[] },
): Sandboxes {
  const dataDir = resolve(options.dataDir);
  return withLeases(KINDS[kind](dataDir, options.env, options.toolchains), join(dataDir, "sandboxes", "leases"));
}
