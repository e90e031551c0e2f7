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

export interface Mine {
  services: Services;
  repository: string;
  config: Config;
  signal: AbortSignal;
  say(line: string): void;
  /** Called before each piece of slow work. What it throws ends the mining, which keeps what it has measured. */
  pause(): Promise<void>;
}

/** A registry that was down may be back by then. */
const RETRY_BROKEN_MS = 6 * 24 * 3_600_000;
/** Further back than so many broken environments in a row, nothing is likely to run either. */
const MOST_BROKEN = 15;

/** The latest closed issues whose fixes have tests that fail before and pass after. */
export async function mineArchive(mine: Mine, archive: Archive, wanted: number): Promise<Tasks> {
  const solved = await archive.solvedIssues();
  return gather(mine, solved, wanted, {
    idOf: ({ issue }) => `#${issue}`,
    async examine(each) {
      if (each.branch.startsWith("fix-me/")) return { reason: "fixed-by-fix-me" };
      // Two tasks with one fix would count one piece of evidence twice.
      if (solved.find(({ pullRequest }) => pullRequest === each.pullRequest) !== each) return { reason: "shared-fix" };
      return examineSolved(mine, archive, each);
    },
  });
}

/** The latest of a file's tasks, which come oldest first, that can be graded here. */
export function checkTasks(mine: Mine, past: Past, tasks: Task[], wanted: number): Promise<Tasks> {
  return gather(mine, tasks.toReversed(), wanted, {
    idOf: ({ id }) => id,
    examine: (task) =>
      cached(mine, task, async () => {
        const checkout = await (await past.forgeAt(task.commit, task.issue)).checkout(null, mine.signal);
        return inEnvironment(mine, checkout, async (context) => {
          const graded = await grade(context, hiddenTests(task.hidden), null);
          return graded.kind === "ungradable" ? { reason: "broken-environment", detail: graded.reason } : task;
        });
      }),
  });
}

async function gather<Lead>(
  { say }: Mine,
  latestFirst: Lead[],
  wanted: number,
  { idOf, examine }: { idOf(lead: Lead): string; examine(lead: Lead): Promise<Omit<Task, "id"> | Skip> },
): Promise<Tasks> {
  const { tasks, skipped }: Tasks = { tasks: [], skipped: [] };
  let broken = 0;
  for (const lead of latestFirst) {
    if (tasks.length === wanted || broken === MOST_BROKEN) break;
    const [id, found] = [idOf(lead), await examine(lead)];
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

function examineSolved(mine: Mine, archive: Archive, solved: SolvedIssue): Promise<Omit<Task, "id"> | Skip> {
  return cached<Omit<Task, "id">>(mine, solved, async () => {
    const eve = await archive.eveOf(solved);
    if (typeof eve === "string") return { reason: eve };
    const { base, issue } = eve;
    const checkout = await (await archive.forgeAt(base, issue)).checkout(null, mine.signal);
    const change = await changeOf(checkout.repository, base, solved.merge);
    if (!change) return { reason: "no-tests" };
    const hidden = await inEnvironment<KeptTests>(mine, checkout, (context) => measureChange(context, change));
    return "reason" in hidden ? hidden : { commit: base, issue, hidden };
  });
}

async function cached<Found extends object>(
  { services, repository, config, signal, pause }: Mine,
  lead: object,
  examine: () => Promise<Found | Skip>,
): Promise<Found | Skip> {
  const cache = services.cacheFor(repository);
  const key = `task/${jsonKey([lead, config.environment, services.sandboxes.kind])}`;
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
  mine: Mine,
  checkout: Checkout,
  work: (testbed: Testbed) => Promise<Found | Skip>,
): Promise<Found | Skip> {
  try {
    const found = await inTestbed(mine.services, { ...mine, checkout }, work);
    return "reason" in found ? { ...found, detail: found.detail && clip(found.detail, 600) } : found;
  } catch (error) {
    rethrowOutage(error);
    if (!(error instanceof ExplainedError)) throw error;
    return { reason: "broken-environment", detail: error.message };
  }
}
