import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "simple-statistics";
import { seeded } from "../../src/search/random.js";
import { type Process, processesOn } from "./processes.js";
import { CAP_USD, type Case, hasEnded, openWorld, type StoreKind, type World } from "./world.js";

export interface Kills {
  kills: number;
  runs: number;
  /** Runs that did not end as they would have with no kill. */
  lost: number;
  /** Pull requests and comments beyond one of each. */
  duplicated: number;
  caps_passed: number;
  calls_paid_again: number;
  most_usd: number;
}

/** Killed runs lie idle until their leases end, so it takes this many to keep every worker busy. */
const UNFINISHED = 5;
const LONGEST_LIFE_MS = 9000;

/** `kill -9`, at random moments of real runs: of one `serve` on SQLite, or of `serve` and a `worker` on PostgreSQL. */
export async function kills(store: StoreKind, wanted: number): Promise<Kills> {
  const world = await openWorld(store);
  const processes = processesOn(store, world);
  const random = seeded(store);
  let killed = 0;

  async function torment(victim: Process): Promise<void> {
    while (killed < wanted) {
      await sleep(random.uniform() * LONGEST_LIFE_MS);
      if (victim.runs.size === 0 || killed >= wanted) continue;
      killed++;
      await victim.end("SIGKILL");
      victim.start();
    }
  }

  async function supply(): Promise<void> {
    for (; killed < wanted; await sleep(200))
      if (world.cases.filter((each) => !hasEnded(each)).length < UNFINISHED)
        await world.label(world.cases.length % 3 === 2);
  }

  try {
    for (const each of processes) each.start();
    await world.github.until(() => world.github.webhooks.url);
    await Promise.all([supply(), ...processes.map(torment)]);
    // What has not ended by then is counted as lost. A run that said its last word and was killed has yet to resume.
    await world.github.until(() => world.cases.every(hasEnded), 600).catch(() => {});
    await sleep(30_000);
    return { kills: killed, ...tally(world) };
  } finally {
    await Promise.all(processes.map((each) => each.end("SIGTERM")));
    await world.close();
  }
}

function tally({ cases, repository }: World): Omit<Kills, "kills"> {
  const pullsOf = ({ issue }: Case): World["repository"]["pullRequests"] =>
    repository.pullRequests.filter(({ head }) => head === `fix-me/issue-${issue.number}`);
  const endedWell = (each: Case): boolean =>
    each.endless
      ? each.issue.comments.some(({ body }) => body.includes("budget.usd_per_issue") && body.includes("### Cost"))
      : pullsOf(each).some(({ draft, comments }) => !draft && comments.length > 0) && hasEnded(each);
  const extra = (all: unknown[]): number => Math.max(0, all.length - 1);
  const duplicatesOf = (each: Case): number =>
    extra(pullsOf(each)) + sum([each.issue, ...pullsOf(each)].map(({ comments }) => extra(comments)));
  return {
    runs: cases.length,
    lost: cases.filter((each) => !endedWell(each)).length,
    duplicated: sum(cases.map(duplicatesOf)),
    caps_passed: cases.filter(({ usd }) => usd > CAP_USD).length,
    calls_paid_again: sum(cases.map(({ repeated }) => repeated)),
    most_usd: Number(Math.max(...cases.map(({ usd }) => usd)).toFixed(3)),
  };
}
