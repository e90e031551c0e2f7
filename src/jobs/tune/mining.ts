import type { Config } from "../../core/config/schema.js";
import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import { jsonKey } from "../../core/hash.js";
import { parseJson } from "../../core/json.js";
import type { Archive, Past, SolvedIssue } from "../../core/ports/archive.js";
import type { Checkout } from "../../core/ports/forge.js";
import { clip, textOf } from "../../core/text.js";
import type { Testbed } from "../../judge/testbed.js";
import { grade } from "../evaluate/grade.js";
import { inTestbed } from "../evaluate/testbed.js";
import type { Services } from "../run/services.js";
import { changeOf, measureChange } from "./measure.js";
import { hiddenTests, type KeptTests, SKIPS, type Skip, type Task, type Tasks } from "./task.js";

export interface MiningOptions {
  services: Services;
  repository: string;
  config: Config;
  signal: AbortSignal;
  say(line: string): void;
  /** Called before each piece of slow work. What it throws ends the mining, which keeps what it has measured. */
  pause(): Promise<void>;
}

/** A task whose environment failed is tried again after this long, since a registry may only have been down. */
const RETRY_BROKEN_MS = 6 * 24 * 3_600_000;
/** Mining stops after this many broken environments in a row, since older commits are unlikely to do better. */
const MOST_BROKEN = 15;

/** The latest closed issues whose fixes have tests that fail before and pass after. */
export async function mineArchive(mining: MiningOptions, archive: Archive, wanted: number): Promise<Tasks> {
  const solved = await archive.solvedIssues();
  return gather(mining, solved, wanted, {
    idOf: ({ issue }) => `#${issue}`,
    async examine(each) {
      if (
        ["fix-me/", `${mining.config.pull_request.branch_prefix}issue-`].some((start) => each.branch.startsWith(start))
      )
        return { reason: "fixed-by-fix-me" };
      // Two tasks with one fix would count one piece of evidence twice.
      if (solved.find(({ pullRequest }) => pullRequest === each.pullRequest) !== each) return { reason: "shared-fix" };
      return examineSolved(mining, archive, each);
    },
  });
}

/** The latest of a file's tasks, which come oldest first, that can be graded here. */
export function checkTasks(mining: MiningOptions, past: Past, tasks: Task[], wanted: number): Promise<Tasks> {
  return gather(mining, tasks.toReversed(), wanted, {
    idOf: ({ id }) => id,
    examine: (task) =>
      cached(mining, task, async () => {
        const checkout = await (await past.forgeAt(task.commit, task.issue)).checkout(null, mining.signal);
        return inEnvironment(mining, checkout, async (context) => {
          const graded = await grade(context, hiddenTests(task.hidden), null);
          return graded.kind === "ungradable" ? { reason: "broken-environment", detail: graded.reason } : task;
        });
      }),
  });
}

async function gather<Source>(
  { say }: MiningOptions,
  latestFirst: Source[],
  wanted: number,
  { idOf, examine }: { idOf(source: Source): string; examine(source: Source): Promise<Omit<Task, "id"> | Skip> },
): Promise<Tasks> {
  const { tasks, skipped }: Tasks = { tasks: [], skipped: [] };
  let broken = 0;
  for (const source of latestFirst) {
    if (tasks.length === wanted || broken === MOST_BROKEN) break;
    const [id, found] = [idOf(source), await examine(source)];
    if ("reason" in found) {
      skipped.push({ id, ...found });
      if (found.reason === "broken-environment") broken++;
      say(`${id} is left out. ${SKIPS[found.reason]}.`);
    } else {
      tasks.unshift({ ...found, id });
      broken = 0;
      say(`${id} is task ${tasks.length} of up to ${wanted}.`);
    }
  }
  return { tasks, skipped };
}

function examineSolved(mining: MiningOptions, archive: Archive, solved: SolvedIssue): Promise<Omit<Task, "id"> | Skip> {
  return cached<Omit<Task, "id">>(mining, solved, async () => {
    const before = await archive.stateBeforeFix(solved);
    if (typeof before === "string") return { reason: before };
    const { base, issue } = before;
    const checkout = await (await archive.forgeAt(base, issue)).checkout(null, mining.signal);
    const change = await changeOf(checkout.repository, base, solved.merge);
    if (!change) return { reason: "no-tests" };
    const hidden = await inEnvironment<KeptTests>(mining, checkout, (context) => measureChange(context, change));
    return "reason" in hidden ? hidden : { commit: base, issue, hidden };
  });
}

async function cached<Found extends object>(
  { services, repository, config, signal, pause }: MiningOptions,
  source: object,
  examine: () => Promise<Found | Skip>,
): Promise<Found | Skip> {
  const cache = services.cacheFor(repository);
  const key = `task/${jsonKey([source, config.environment, services.sandboxes.kind])}`;
  const kept = parseJson(textOf(await cache.get(key))) as { found: Found | Skip; until: number | null } | undefined;
  if (kept && (kept.until === null || kept.until > Date.now())) return kept.found;

  await pause();
  const found = await examine();
  // Tests that were cut short look like tests that cannot run.
  signal.throwIfAborted();
  const mayMend = "reason" in found && ["broken-environment", "off-branch"].includes(found.reason);
  await cache.put(key, Buffer.from(JSON.stringify({ found, until: mayMend ? Date.now() + RETRY_BROKEN_MS : null })));
  return found;
}

/** An environment that cannot be built is one more reason to skip a task. */
async function inEnvironment<Found extends object>(
  mining: MiningOptions,
  checkout: Checkout,
  work: (testbed: Testbed) => Promise<Found | Skip>,
): Promise<Found | Skip> {
  try {
    const found = await inTestbed(mining.services, { ...mining, checkout }, work);
    return "reason" in found ? { ...found, detail: found.detail && clip(found.detail, 600) } : found;
  } catch (error) {
    rethrowOutage(error);
    if (!(error instanceof ExplainedError)) throw error;
    return { reason: "broken-environment", detail: error.message };
  }
}
