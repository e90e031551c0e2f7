import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { styleText } from "node:util";
import { createSandboxes } from "../src/adapters/sandbox/sandboxes.js";
import { onStopSignal } from "../src/app/cli/signals.js";
import { ExplainedError } from "../src/core/errors.js";
import type { SandboxKind } from "../src/core/ports/sandbox.js";
import { variable } from "../src/core/variables.js";
import { TOOLCHAINS } from "../src/ecosystems/ecosystems.js";
import { readOperatorEnvironment } from "../src/environment/operator.js";
import { recording, setStage } from "./stage.js";

const { env } = process;
/** What the sample's .nvmrc asks for. */
const IMAGE = "node:22";
const live = Boolean(env.LLM_MODEL);

function show(heading: string, text: string): void {
  const visible = text.replace(/^<!-- \/?fix-me:.* -->\n*/gm, "");
  console.log(`\n${styleText("bold", `── ${heading} `.padEnd(80, "─"))}\n\n${visible}`);
}

/** An engine that answers is not enough: it must also have, or be able to pull, the sample's image. */
async function works(kind: SandboxKind): Promise<boolean> {
  const dataDir = mkdtempSync(join(tmpdir(), "fix-me-demo-"));
  try {
    const sandboxes = createSandboxes(kind, { toolchains: TOOLCHAINS, dataDir, env });
    await sandboxes.probe();
    const image = readOperatorEnvironment(env).imageFor(IMAGE);
    if (kind === "docker") console.log(`Starting ${image} in Docker, which may have to pull it…`);
    const sandbox = await sandboxes.start({ from: { image }, network: false, signal: new AbortController().signal });
    await sandbox.close();
    return true;
  } catch (error) {
    if (!(error instanceof ExplainedError)) throw error;
    console.log(styleText("dim", `Not using ${kind}. ${error.message}`));
    return false;
  } finally {
    rmSync(dataDir, { recursive: true, force: true });
  }
}

async function bestSandbox(): Promise<SandboxKind> {
  if (env.FIX_ME_SANDBOX) return variable(env, "FIX_ME_SANDBOX");
  for (const kind of ["docker", "bubblewrap"] as const) {
    if (await works(kind)) return kind;
  }
  if (!live) return "none";
  throw new ExplainedError(
    "A live model's commands need a sandbox. Install Docker or bubblewrap, or unset LLM_MODEL to see the replay.",
  );
}

async function main(): Promise<void> {
  const sandbox = await bestSandbox();
  console.log("GitHub:  a stand-in on this machine, with real git");
  console.log(`Sandbox: ${sandbox}${sandbox === "none" ? " (commands run unisolated, in a temporary folder)" : ""}`);
  console.log(
    `Model:   ${live ? env.LLM_MODEL : "none is configured (LLM_MODEL), so a model-written recording is replayed"}`,
  );
  if (!live) console.log("Cost:    the recording's estimated tokens, at example prices of $3 and $15 a million");
  console.log("The App, git, the tests and the judge are real.\n\nLabelling the issue fix-me…");

  const stage = await (live
    ? setStage({ ...env, FIX_ME_SANDBOX: sandbox })
    : setStage({ ...env, FIX_ME_SANDBOX: sandbox, LLM_INPUT_PRICE: "3", LLM_OUTPUT_PRICE: "15" }, recording()));
  onStopSignal(() => stage.close().finally(() => process.exit(130)));
  try {
    const steps = new Set<string>();
    const { issue, pullRequest, diff } = await stage.label((status) => {
      const step = /^- \*\*(.+)\*\*$/m.exec(status)?.[1];
      if (step && !steps.has(step)) console.log(`  ${step}`);
      if (step) steps.add(step);
    });
    show(`Issue #${issue.number}: ${issue.title}`, `${issue.body}\n\n${issue.comments[0]?.body}`);
    if (!pullRequest) {
      process.exitCode = 1;
      return;
    }
    show("The change", diff);
    show(`Pull request #${pullRequest.number}: ${pullRequest.title}`, pullRequest.body ?? "");
    show("Its cost comment", pullRequest.comments[0]?.body ?? "");
  } finally {
    await stage.close();
  }
}

await main().catch((error: unknown) => {
  console.error(error instanceof ExplainedError ? error.message : error);
  process.exitCode = 2;
});
