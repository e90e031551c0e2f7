import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { startService } from "../src/app/serve.js";
import { createServices } from "../src/app/wiring.js";
import { parseIssueFile } from "../src/core/issue-file.js";
import type { JournalEvent } from "../src/core/journal/events.js";
import { parseJournal } from "../src/core/journal/file.js";
import { type HostedIssue, type HostedPullRequest, startGitHub } from "../test/support/github/index.js";

const read = (path: string): string => readFileSync(join(import.meta.dirname, path), "utf8");

export const recording = (): JournalEvent[] => parseJournal("recording.jsonl", read("recording.jsonl"));

export interface Ending {
  issue: HostedIssue;
  pullRequest: HostedPullRequest | undefined;
  diff: string;
}

export interface Stage {
  /** Opens the sample's issue, labels it, and waits until the App has had its last word. */
  label(onStatus?: (status: string) => void): Promise<Ending>;
  close(): Promise<void>;
}

/**
 * The real App and the sample repository, on a GitHub stand-in. With `replies`, no model is called. `settings` is the
 * text of the repository's `.github/fix-me.yml`.
 */
export async function setStage(
  operator: NodeJS.ProcessEnv,
  replies?: JournalEvent[],
  settings?: string,
): Promise<Stage> {
  const sample = join(import.meta.dirname, "sample");
  const paths = readdirSync(sample, { recursive: true, encoding: "utf8" }).filter((path) =>
    statSync(join(sample, path)).isFile(),
  );
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(sample, path))]));
  if (settings) files[".github/fix-me.yml"] = Buffer.from(settings);
  const data = mkdtempSync(join(tmpdir(), "fix-me-demo-"));
  const github = await startGitHub();
  const cleanUps: (() => unknown)[] = [() => rmSync(data, { recursive: true, force: true }), () => github.close()];
  const close = async (): Promise<void> => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  };

  try {
    const env = { ...operator, ...github.env, HOST: "127.0.0.1", PORT: "0", FIX_ME_DATA: data };
    const log = pino({ level: "error" });
    const services = await createServices(env, log, replies);
    cleanUps.push(async () => {
      for (const { name } of await services.sandboxes.snapshots()) await services.sandboxes.removeSnapshot(name);
    });
    const service = await startService(env, log, services);
    cleanUps.push(service.stop);
    github.deliverTo(`${service.url}/api/github/webhooks`);
  } catch (error) {
    await close();
    throw error;
  }

  const repository = github.addRepository("example/tab", { files });
  const { title, body } = parseIssueFile("issue.md", read("issue.md"));
  async function label(onStatus: (status: string) => void = () => {}): Promise<Ending> {
    const issue = await repository.openIssue({ title, body });
    await issue.label("fix-me");
    await github.until(() => {
      const status = issue.comments[0]?.body;
      if (status) onStatus(status);
      return status && !status.includes("is working on this");
    }, 3600);
    const pullRequest = repository.pullRequests.find(({ head }) => head === `fix-me/issue-${issue.number}`);
    return { issue, pullRequest, diff: pullRequest ? repository.git("diff", pullRequest.base, pullRequest.head) : "" };
  }
  return { label, close };
}
