import { randomUUID } from "node:crypto";
import type { RunResult } from "../../core/journal/result.js";
import { openPullRequest, verifyHere } from "./verify.js";

/**
 * The Action on a pull request's event. It writes nothing to GitHub, since a fork's job has no token that may: the job's
 * own check shows the result, and takes its annotations from the log.
 */
export async function verifyInAction(
  { url, head }: { url: string; head: string },
  env: NodeJS.ProcessEnv,
  out: string,
): Promise<RunResult> {
  // Progress quotes the names of a stranger's tests, which the runner must not take for its own commands.
  const resume = randomUUID();
  console.error(`::stop-commands::${resume}`);
  const { result } = await verifyHere(await openPullRequest(url, env, { head, isShared: true }), { out });
  console.error(`::${resume}::`);
  for (const { path, line, message, isNotice } of result.check?.annotations ?? []) {
    const file = path.replace(/[%\r\n:,]/g, encodeURIComponent);
    const text = message.replace(/[%\r\n]/g, encodeURIComponent);
    console.error(`::${isNotice ? "notice" : "error"} file=${file},line=${line}::${text}`);
  }
  return result;
}
