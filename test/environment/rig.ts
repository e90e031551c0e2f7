import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { treeSitterSyntax } from "../../src/adapters/syntax/tree-sitter.js";
import { type Config, configSchema } from "../../src/core/config/schema.js";
import type { Environment } from "../../src/core/environment.js";
import type { Cache } from "../../src/core/ports/cache.js";
import type { Checkout } from "../../src/core/ports/forge.js";
import type { Sandboxes } from "../../src/core/ports/sandbox.js";
import type { Repair } from "../../src/core/repair.js";
import { GRAMMARS } from "../../src/ecosystems/ecosystems.js";
import { readOperatorEnvironment } from "../../src/environment/operator.js";
import { prepareEnvironment } from "../../src/environment/prepare.js";
import type { TestRepository } from "../support/git.js";
import { TEST_IMAGE } from "../support/sandboxes.js";

export const syntax = treeSitterSyntax(GRAMMARS);
const kept = new Map<string, Uint8Array>();

/** A repository's cache, in memory. */
export function cacheOf(name: string): Cache {
  return {
    get: async (key) => kept.get(`${name} ${key}`) ?? null,
    put: async (key, value) => void kept.set(`${name} ${key}`, value),
  };
}

export const signal = new AbortController().signal;

export interface Choices {
  settings?: Partial<Config["environment"]>;
  env?: NodeJS.ProcessEnv;
  name?: string;
  commit?: string;
  submodule?: Checkout["submodule"];
  repair?: Repair;
  signal?: AbortSignal;
}

export function prepare(sandboxes: Sandboxes, project: TestRepository, choices: Choices = {}) {
  const commit = choices.commit ?? project.head;
  const submodule = choices.submodule ?? (async () => null);
  return prepareEnvironment({
    name: choices.name ?? project.dir,
    checkout: { repository: project.repository, commit, branch: "main", trustedCommit: commit, submodule },
    settings: configSchema.parse({ environment: choices.settings ?? {} }).environment,
    sandboxes,
    operator: readOperatorEnvironment({ FIX_ME_IMAGES: `*=${TEST_IMAGE}`, ...choices.env }),
    syntax,
    cache: cacheOf(choices.name ?? project.dir),
    repair: choices.repair,
    signal: choices.signal ?? signal,
  });
}

/** What a command prints in a fresh sandbox, trimmed. */
export async function printed(environment: Environment, command: string) {
  const sandbox = await environment.open(signal);
  try {
    return (await sandbox.run(command, { timeoutSeconds: 100 })).output.trim();
  } finally {
    await sandbox.close();
  }
}

/** Serves on loopback until the test ends, and gives the address. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A set-up command that reaches loopback, the operator's variable that opens that port, and how often it has. */
export async function counter() {
  let count = 0;
  const address = await serve((_, response) => response.end(String(++count)));
  return { command: `node -e 'fetch("${address}")'`, env: { GOPROXY: address }, count: () => count };
}
