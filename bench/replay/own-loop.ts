import { z } from "zod";
import { converse } from "../../src/agents/loop/converse.js";
import { capture } from "../../src/agents/prepare/capture.js";
import { bash } from "../../src/agents/tools/bash.js";
import { edit } from "../../src/agents/tools/edit.js";
import { Workspace } from "../../src/agents/tools/workspace.js";
import { createServices, openStore } from "../../src/app/wiring.js";
import { configSchema } from "../../src/core/config/schema.js";
import { Journal } from "../../src/core/journal/journal.js";
import { Ledger } from "../../src/core/ledger.js";
import type { Sandbox } from "../../src/core/ports/sandbox.js";
import type { Base } from "../borrowed.js";

const config = configSchema.parse({ budget: { usd_per_issue: 1000, usd_per_day: 1e6, usd_per_month: 1e6 } });
const role = { name: "fixer", tools: [bash, edit], submit: { name: "submit_patch", schema: z.object({}) } };
const SILENT = { info() {}, warn() {}, error() {} };

/** Fix-Me's loop as a run has it, with the real model client, ledger and stored journal. Gives the change that it left. */
export async function ownLoop(env: NodeJS.ProcessEnv, sandbox: Sandbox, { repository, commit }: Base): Promise<Buffer> {
  const services = await createServices(env, SILENT);
  const store = await openStore(env);
  const run = await store.begin({ kind: "command-line", repository: "bench/replay", issue: null });
  const journal = new Journal([], (event) => run.append(services.secrets.hideIn(event)));
  const ledger = new Ledger(run, config.budget, services.model);
  const { signal } = new AbortController();
  const talk = { ...services, config, defaultModel: "gpt-4.1", journal, ledger, signal };
  try {
    await converse(talk, {
      path: "fixer",
      role,
      settings: { ...config.agents.fixer, steps: Number.MAX_SAFE_INTEGER },
      task: "Follow the recording.",
      workspace: new Workspace(journal, async () => sandbox),
      review: async () => ({ kind: "accepted", result: null }),
    });
    const context = { repository, base: commit, environment: { format: [] } };
    const captured = await capture(context, sandbox, { take: () => true, evenIfIgnored: [] });
    return Buffer.from(captured.kind === "captured" ? captured.patch : "", "base64");
  } finally {
    await run.finish("not_fixed");
    await store.close();
  }
}
