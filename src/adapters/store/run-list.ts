import { type Kysely, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { Obstacle } from "../../core/patience.js";
import type { Records, RunFilter, RunStatus, RunSummary, RunWait } from "../../core/ports/records.js";
import { ENDINGS } from "../../core/run.js";
import { DONE } from "./database.js";
import { IS_LISTED, searchable } from "./listing.js";
import { keysNamed, namesOf } from "./repository-names.js";
import type { Tables } from "./schema.js";
import { NOTHING_SPENT, TALLY, total } from "./spending.js";
import { trialsOf } from "./tuning.js";

type Run = Tables["runs"];
type Runs = SelectQueryBuilder<Tables, "runs", object>;

export function listedRuns(db: Kysely<Tables>): Runs {
  return db
    .selectFrom("runs")
    .where(IS_LISTED)
    .where("repository", "not like", sql.lit(trialsOf("%")));
}

/** An expression, so that the planner scans the narrow index `runs_listed` and does not fetch a busy repository's rows. */
export function inRepositories(keys: string[]): RawBuilder<boolean> {
  return sql`repository || '' in (${sql.join(keys)})`;
}

/** A run arrives before its pull request is merged, so the search can begin at the period's end. */
function wasMerged({ from = 0, to = Number.MAX_SAFE_INTEGER }: RunFilter): RawBuilder<boolean> {
  return sql`created_at < ${to} and opened_pull is not null and exists (
      select 1 from pull_requests as pull where pull.repository = runs.repository and pull.number = runs.opened_pull
        and pull.state = 'merged' and pull.at >= ${from} and pull.at < ${to}
    ) and not exists (
      select 1 from runs as later where later.repository = runs.repository and later.opened_pull = runs.opened_pull
        and later.created_at > runs.created_at
    )`;
}

function withOutcome(runs: Runs, filter: RunFilter, now: number): Runs {
  const { outcome } = filter;
  const isHeld = sql<boolean>`state = 'running' and held_until > ${now}`;
  const unfinished = runs.where("outcome", "is", null).where("state", "<>", DONE);
  const idle = unfinished.where("delivery", "is not", null).where(sql<boolean>`not (${isHeld})`);
  switch (outcome) {
    case undefined:
      return runs;
    case "running":
      return unfinished.where(isHeld);
    case "waiting":
      return idle.where("parked_at", "is", null);
    case "parked":
      return idle.where("parked_at", "is not", null);
    case "was-reproduced":
      return runs.where("reproduced", "=", 1);
    case "merged":
      return runs.where(wasMerged(filter));
    default:
      return runs.where("outcome", "=", outcome);
  }
}

export async function findRuns(
  db: Kysely<Tables>,
  page: Parameters<Records["runs"]>[0],
  now: number,
): Promise<RunSummary[]> {
  const { repository, issue, kind, outcome, model, words = [], from, to, after, before, limit } = page;
  let runs = withOutcome(listedRuns(db), page, now);
  if (repository !== undefined) {
    const keys = await keysNamed(db, repository);
    runs = issue === undefined ? runs.where(inRepositories(keys)) : runs.where("repository", "in", keys);
  }
  if (issue !== undefined) runs = runs.where("issue", "=", issue);
  if (kind !== undefined) runs = runs.where("kind", "=", kind);
  if (model !== undefined)
    runs = runs.where(sql<boolean>`exists (select 1 from ledger where run = runs.id and model = ${model})`);
  if (from !== undefined && outcome !== "merged") runs = runs.where("created_at", ">=", from);
  if (to !== undefined && outcome !== "merged") runs = runs.where("created_at", "<", to);
  for (const word of words)
    runs = runs.where(sql<boolean>`search like ${`%${searchable(word).replace(/[%_!]/g, "!$&")}%`} escape '!'`);

  const edge = before ?? after;
  const [side, order] = before ? ([">", "asc"] as const) : (["<", "desc"] as const);
  if (edge)
    runs = runs.where(
      sql<boolean>`(created_at, id) ${sql.raw(side)} (select created_at, id from runs where id = ${edge})`,
    );
  // An issue has few runs. Given a bare column, SQLite would walk all its repository's to save sorting them.
  const arrival = repository !== undefined && issue !== undefined ? sql`created_at + 0` : sql`created_at`;
  const ids = runs.select("id").orderBy(arrival, order).orderBy("id", order).limit(limit);
  const rows = await db
    .selectFrom("runs")
    .selectAll()
    .where("id", "in", ids)
    .orderBy("created_at", "desc")
    .orderBy("id", "desc")
    .execute();
  return summaries(db, rows, now);
}

/** A run that turned out to have nothing to do is in no list, but whoever was watching it keeps its page. */
export async function findRun(db: Kysely<Tables>, id: string, now: number): Promise<RunSummary | null> {
  const rows = await db.selectFrom("runs").selectAll().where("id", "=", id).where("kind", "is not", null).execute();
  return (await summaries(db, rows, now))[0] ?? null;
}

function statusOf({ state, outcome, held_until, delivery, parked_at }: Run, now: number): RunStatus {
  if (state === "done") return ENDINGS.find((ending) => ending === outcome) ?? "ignored";
  if (state === "running" && held_until > now) return "running";
  if (delivery === null) return "abandoned";
  return parked_at === null ? "waiting" : "parked";
}

function waitOf(run: Run, now: number): RunWait | null {
  const status = statusOf(run, now);
  if (status !== "waiting" && status !== "parked") return null;
  if (run.outage && run.parked_at !== null) {
    const obstacle: Obstacle = JSON.parse(run.outage);
    const triesItself = run.holds === 1 || (run.tried === 1 && run.held_until > now);
    return {
      for: "outage",
      obstacle,
      since: run.parked_at,
      retryAt: triesItself ? Math.max(now, run.held_until) : null,
    };
  }
  if (run.failures > 0) return { for: "retry", at: Math.max(now, run.held_until) };
  return { for: run.notice && !run.has_turn ? "turn" : "worker" };
}

async function summaries(db: Kysely<Tables>, runs: Run[], now: number): Promise<RunSummary[]> {
  if (runs.length === 0) return [];
  const ids = runs.map(({ id }) => id);
  const calls = db.selectFrom("ledger").where("run", "in", ids);
  const settled = await calls
    .innerJoin("runs", "runs.id", "ledger.run")
    .select(["run", ...TALLY])
    .where(({ or, eb }) => or([eb("open", "=", 0), eb("runs.state", "=", "done")]))
    .groupBy("run")
    .execute();
  const reserved = await calls
    .select(["run", total("usd").as("usd")])
    .where("open", "=", sql.lit(1))
    .groupBy("run")
    .execute();
  const pulls = await db
    .selectFrom("runs")
    .innerJoin("pull_requests as pull", (join) =>
      join.onRef("pull.repository", "=", "runs.repository").onRef("pull.number", "=", "runs.opened_pull"),
    )
    .select(["runs.id", "pull.number", "pull.state"])
    .where("runs.id", "in", ids)
    .execute();
  const nameOf = await namesOf(
    db,
    runs.map(({ repository }) => repository),
  );
  const tallies = new Map(settled.map(({ run, ...tally }) => [run, tally]));
  const opened = new Map(pulls.map(({ id, ...pull }) => [id, pull]));
  return runs.map((run) => ({
    id: run.id,
    kind: run.kind ?? "fix",
    trigger: JSON.parse(run.trigger),
    repository: nameOf(run.repository),
    title: run.title,
    createdAt: run.created_at,
    status: statusOf(run, now),
    wait: waitOf(run, now),
    notice: run.notice,
    opened: opened.get(run.id) ?? null,
    tally: tallies.get(run.id) ?? NOTHING_SPENT,
    reservedUsd: run.state === "done" ? 0 : (reserved.find((row) => row.run === run.id)?.usd ?? 0),
  }));
}
