import { appendFile, readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { z } from "zod";
import { tokenForge } from "../../adapters/github/token-forge.js";
import { ExplainedError } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { type IssueTrigger, withdrawal } from "../../core/run.js";
import { isForFixMe } from "../../jobs/worker/admit.js";
import { dataFolder } from "../data-folder.js";
import { verifyInAction } from "./action-verify.js";
import { beforeRun } from "./before-run.js";
import { runHere } from "./fix-run.js";

type Outputs = Record<string, string | number | null | undefined>;

const runnerSchema = z.object({
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_SERVER_URL: z.url(),
  GITHUB_OUTPUT: z.string(),
  GITHUB_STEP_SUMMARY: z.string(),
});

const labelledSchema = z.object({
  action: z.literal("labeled"),
  label: z.object({ name: z.string() }),
  issue: z.object({ number: z.int(), title: z.string(), body: z.string().nullable() }),
  repository: z.object({ full_name: z.string() }),
  sender: z.object({ login: z.string() }),
});

const pullSchema = z.object({
  pull_request: z.object({ number: z.int(), head: z.object({ sha: z.string() }) }),
  repository: z.object({ full_name: z.string() }),
});

/** Fixes a labelled issue, or verifies a pull request. The step fails for `error` and `broken`; the rest are answers. */
export async function actionCommand({ out }: { out: string }): Promise<void> {
  const runner = runnerSchema.safeParse(process.env).data;
  if (!runner) throw new ExplainedError("This command runs in GitHub Actions. Elsewhere, use `fix-me fix URL --pr`.");
  const event = parseJson(await readFile(runner.GITHUB_EVENT_PATH, "utf8"));
  const server = new URL(runner.GITHUB_SERVER_URL);
  const pull = pullSchema.safeParse(event).data;
  const { outputs, summary } = await (pull
    ? verifyPull(pull, server, resolve(out))
    : act(triggerOf(event), server, resolve(out)));
  const lines = Object.entries(outputs).map(([name, value]) => `${name}=${value ?? ""}\n`);
  await appendFile(runner.GITHUB_OUTPUT, lines.join(""));
  await appendFile(runner.GITHUB_STEP_SUMMARY, `${summary}\n`);
  process.exitCode = outputs.outcome === "error" || outputs.outcome === "broken" ? 1 : 0;
}

function envFor(server: URL): NodeJS.ProcessEnv {
  const enterprise = { GHE_HOST: server.host, GHE_PROTOCOL: server.protocol.slice(0, -1) };
  return { ...process.env, ...(server.host !== "github.com" && enterprise) };
}

async function verifyPull(
  { pull_request: { number, head }, repository }: z.infer<typeof pullSchema>,
  server: URL,
  out: string,
): Promise<{ outputs: Outputs; summary: string }> {
  const url = `${server.origin}/${repository.full_name}/pull/${number}`;
  const { outcome, report } = await verifyInAction({ url, head: head.sha }, envFor(server), out);
  return { outputs: { outcome, "pull-request": number, "pull-request-url": url, "cost-usd": 0, out }, summary: report };
}

function triggerOf(payload: unknown): IssueTrigger {
  const event = labelledSchema.safeParse(payload).data;
  if (!event)
    throw new ExplainedError(
      "This job was started by neither a label on an issue nor a pull request. Use `on: issues: types: [labeled]`, or `on: pull_request`.",
    );
  const { label, issue, repository, sender } = event;
  return {
    kind: "label",
    label: label.name,
    repository: repository.full_name,
    issue: issue.number,
    sender: sender.login,
    title: issue.title,
    body: issue.body ?? "",
    // A workflow has no installation, and no queue in which to order or tell apart its events.
    installation: 0,
    delivery: "",
    at: 0,
  };
}

async function act(trigger: IssueTrigger, server: URL, out: string): Promise<{ outputs: Outputs; summary: string }> {
  const { forge, name, id } = await beforeRun(() =>
    tokenForge({
      issueUrl: `${server.origin}/${trigger.repository}/issues/${trigger.issue}`,
      env: envFor(server),
      dataDir: dataFolder(process.env),
      publish: true,
      starter: trigger.sender,
    }),
  );
  const ignored = (why: string): { outputs: Outputs; summary: string } => ({
    outputs: { outcome: "ignored" },
    summary: `Fix-Me did nothing: ${why}.`,
  });
  if (!(await beforeRun(() => isForFixMe(forge, trigger))))
    return ignored("the label is not its own, or whoever applied it may not write to the repository");
  const now = await beforeRun(() => forge.readIssue());
  const withdrawn = withdrawal(now, trigger);
  if (!now || withdrawn) return ignored(`${withdrawn}`);

  // The text that the labeller saw, which the issue's author may have edited since.
  const issue = {
    number: now.number,
    author: now.author,
    comments: now.comments,
    title: trigger.title,
    body: trigger.body,
  };
  const { outcome, pullRequest, spend, report, cost } = (await runHere({ name, id, forge, issue }, { out })).result;
  return {
    outputs: {
      outcome,
      "pull-request": pullRequest?.number,
      "pull-request-url": pullRequest?.url,
      "cost-usd": spend.usd,
      out,
    },
    summary: paragraphs(report, cost),
  };
}
