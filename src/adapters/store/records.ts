import { type Kysely, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { readEventLeniently } from "../../core/journal/read.js";
import type { Activity, Day, Ending, Records, RunSummary, Tally } from "../../core/ports/records.js";
import { type Database, DONE } from "./database.js";
import type { Tables } from "./schema.js";
import { TUNING_FORMAT, trialsOf } from "./tuning.js";

const DAY_MS = 86_400_000;
const OF_TRIAL = sql<boolean>`repository like ${sql.lit(trialsOf("%"))}`;

/** A sum of nothing would be null. */
const total = (value: string): RawBuilder<number> => sql`coalesce(sum(${sql.raw(value)}), 0)`;
const dayOf = sql<number>`cast(at / ${sql.lit(DAY_MS)} as integer)`.as("day");
const TALLY = [
  total("usd").as("usd"),
  total("1").as("calls"),
  total("case when usd is null then 1 end").as("unpricedCalls"),
  total("input_tokens").as("inputTokens"),
  total("output_tokens").as("outputTokens"),
] as const;
const NOTHING: Tally = { usd: 0, calls: 0, unpricedCalls: 0, inputTokens: 0, outputTokens: 0 };

export function records(database: Database): Records {
  const { db } = database;
  return {
    async runs({ after, limit }) {
      const query = shownRuns(db)
        .$if(after !== null, (runs) =>
          runs.where(sql<boolean>`(created_at, id) < (select created_at, id from runs where id = ${after})`),
        )
        .orderBy("created_at", "desc")
        .orderBy("id", "desc");
      return summaries(database, await query.selectAll().limit(limit).execute());
    },

    async run(id) {
      const [run] = await summaries(database, await shownRuns(db).selectAll().where("id", "=", id).execute());
      return run ?? null;
    },

    async events(run, { after, limit }) {
      const rows = await db
        .selectFrom("events")
        .select(["position", "event"])
        .where("run", "=", run)
        .where("position", ">", after)
        .orderBy("position")
        .limit(limit)
        .execute();
      return rows.map(({ position, event }) => ({ position, event: readEventLeniently(event, `Run ${run}`) }));
    },

    tally: ({ from, to, settledOnly }) =>
      db
        .selectFrom("ledger")
        .select(TALLY)
        .where("at", ">=", from)
        .where("at", "<", to)
        .$if(settledOnly, (calls) => calls.where("open", "=", 0))
        .executeTakeFirstOrThrow(),

    activity: () => activity(database),
    days: (since) => days(db, since),
    tunings: (each) => tunings(db, each),
  };
}

function shownRuns(db: Kysely<Tables>): SelectQueryBuilder<Tables, "runs", object> {
  return db
    .selectFrom("runs")
    .where("lane", "=", "work")
    .where(({ or, eb, exists, selectFrom }) =>
      or([
        eb("outcome", "is", null),
        eb("outcome", "not in", ["ignored", "answered"]),
        exists(selectFrom("ledger").select("ledger.id").whereRef("ledger.run", "=", "runs.id").limit(1)),
        exists(selectFrom("events").select("events.run").whereRef("events.run", "=", "runs.id").limit(1)),
      ]),
    )
    .where(({ not }) => not(OF_TRIAL));
}

function statusOf(
  { state, outcome, held_until, delivery, parked_at }: Tables["runs"],
  now: number,
): RunSummary["status"] {
  if (state === "done") return outcome as Ending;
  if (state === "running" && held_until > now) return "running";
  if (delivery === null) return "abandoned";
  return parked_at === null ? "waiting" : "parked";
}

async function summaries({ db, now }: Database, runs: Tables["runs"][]): Promise<RunSummary[]> {
  if (runs.length === 0) return [];
  const ids = runs.map(({ id }) => id);
  const rows = await db
    .selectFrom("ledger")
    .innerJoin("runs", "runs.id", "ledger.run")
    .select(["run", ...TALLY])
    .where("run", "in", ids)
    .where(({ or, eb }) => or([eb("open", "=", 0), eb("runs.state", "=", "done")]))
    .groupBy("run")
    .execute();
  const tallies = new Map(rows.map(({ run, ...tally }) => [run, tally]));
  return runs.map((run) => ({
    id: run.id,
    kind: run.kind ?? "fix",
    trigger: JSON.parse(run.trigger),
    createdAt: run.created_at,
    status: statusOf(run, now()),
    tally: tallies.get(run.id) ?? NOTHING,
  }));
}

async function activity({ db, now }: Database): Promise<Activity> {
  const ended = await shownRuns(db)
    .select(["outcome", total("1").as("count")])
    .where("state", "=", "done")
    .groupBy("outcome")
    .execute();
  const unfinished = await db
    .selectFrom("runs")
    .select(sql<number>`case when state = 'running' and held_until > ${now()} then 1 else 0 end`.as("held"))
    .select(({ fn }) => ["lane" as const, total("1").as("count"), fn.min("created_at").as("since")])
    .where("state", "<>", DONE)
    .where("delivery", "is not", null)
    .groupBy([sql`1`, "lane"])
    .execute();
  const parked = await db
    .selectFrom("runs")
    .select(["outage_of", total("1").as("count")])
    .where("state", "<>", DONE)
    .where("lane", "=", "work")
    .where("parked_at", "is not", null)
    .groupBy("outage_of")
    .execute();
  const group = (lane: string, held: number): Activity["waiting"]["work"] => {
    const { count = 0, since = null } = unfinished.find((row) => row.lane === lane && row.held === held) ?? {};
    return { count, since };
  };
  return {
    outcomes: Object.fromEntries(ended.map(({ outcome, count }) => [outcome, count])),
    running: group("work", 1).count,
    parked: Object.fromEntries(parked.map(({ outage_of, count }) => [outage_of, count])),
    waiting: { intake: group("intake", 0), work: group("work", 0) },
  };
}

async function days(db: Kysely<Tables>, since: number): Promise<Day[]> {
  const spent = await db
    .selectFrom("ledger")
    .select([dayOf, ...TALLY, sql<number>`coalesce(sum(case when ${OF_TRIAL} then usd end), 0)`.as("tuningUsd")])
    .where("at", ">=", since)
    .groupBy(sql`1`)
    .execute();
  const merges = await db
    .selectFrom("pull_requests")
    .select([dayOf, total("1").as("merged")])
    .where("state", "=", "merged")
    .where("at", ">=", since)
    .groupBy(sql`1`)
    .execute();
  return [...new Set([...spent, ...merges].map(({ day }) => day))].map((day) => {
    const { usd = 0, tuningUsd = 0, unpricedCalls = 0 } = spent.find((row) => row.day === day) ?? {};
    const merged = merges.find((row) => row.day === day)?.merged ?? 0;
    return { at: day * DAY_MS, usd, tuningUsd, unpricedCalls, merged };
  });
}

async function tunings(db: Kysely<Tables>, each: number): ReturnType<Records["tunings"]> {
  const latest = sql<number>`(select max(version) from tuned as own
    where own.repository = tuned.repository and own.format = tuned.format)`;
  const rows = await db
    .selectFrom("tuned")
    .leftJoin("repositories", (join) => join.on(sql`lower(repositories.key)`, "=", sql.ref("tuned.repository")))
    .select(["repository", "name", "content"])
    .where("format", "=", TUNING_FORMAT)
    .where(sql<boolean>`version + ${each} > ${latest}`)
    .orderBy("repository")
    .orderBy("version", "desc")
    .execute();
  return [...new Set(rows.map(({ repository }) => repository))].map((repository) => ({
    repository: rows.find((row) => row.repository === repository)?.name ?? repository,
    versions: rows.filter((row) => row.repository === repository).map(({ content }) => JSON.parse(content)),
  }));
}
