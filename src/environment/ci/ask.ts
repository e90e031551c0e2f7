import { posix } from "node:path";
import type { Cache } from "../../core/ports/cache.js";
import { textOf } from "../../core/text.js";
import { chore, inSandbox } from "../chores.js";
import { stepRunner } from "../commands.js";
import type { InstallContext } from "../installation.js";
import { shortKey } from "../snapshots.js";
import { trackedFiles } from "../sources.js";
import { placeSources } from "../work-tree.js";
import type { Ask, TaskQuestion } from "./tasks/task.js";

const SECONDS = 180;
const MOST_BYTES = 2 ** 20;

/** Puts questions to a project's task runners, each in a sandbox of its own that is then thrown away. */
export function asker(site: Omit<InstallContext, "recipe">, image: string, cache: Cache): Ask {
  const { sandboxes, sources, commit, access, signal } = site;
  const asked = new Map<string, Promise<string | null>>();

  function put({ install, command }: TaskQuestion): Promise<string | null> {
    return inSandbox(sandboxes, { from: { image }, network: install !== null, signal }, async (sandbox) => {
      const file = posix.join(sandbox.tmp, "answer");
      // The tool comes before the project's files, so that nothing of the project's can see the operator's secrets.
      if (install && (await (await stepRunner(sandbox, { variables: [], seconds: SECONDS, access }))([install])))
        return null;
      await placeSources(sandbox, sources);
      const run = await stepRunner(sandbox, {
        variables: [["ANSWER", file]],
        seconds: SECONDS,
        access: install ? { ...access, secrets: {} } : undefined,
      });
      if (await run([command])) return null;
      if (Number(await chore(sandbox, `wc -c <"$TMPDIR/answer"`)) > MOST_BYTES) return null;
      const real = (await chore(sandbox, "pwd -P")).trim();
      return textOf(await sandbox.readFile(file)).replace(
        new RegExp(`(?<![\\w./-])(${literally(real)}|${literally(sandbox.root)})(?![\\w.-])`, "g"),
        "$$ROOT",
      );
    });
  }

  async function recall(key: string, question: TaskQuestion): Promise<string | null> {
    const kept = await cache.get(`task-answer/${key}`);
    if (kept) return textOf(kept);
    const answer = await put(question);
    if (answer !== null) await cache.put(`task-answer/${key}`, Buffer.from(answer));
    return answer;
  }

  return (question) => {
    const { reads } = question;
    const files = reads && trackedFiles(sources).filter(({ path }) => reads.includes(path));
    const key = shortKey([question, sandboxes.kind, image, files ?? commit]);
    const answer = asked.get(key) ?? recall(key, question);
    asked.set(key, answer);
    return answer;
  };
}

function literally(text: string): string {
  return text.replace(/\W/g, "\\$&");
}
