import { type Kysely, sql } from "kysely";
import { readEventLeniently } from "../../core/journal/read.js";
import type { Blockage, QueueState, Records } from "../../core/ports/records.js";
import { costs } from "./costs.js";
import { type Database, DONE } from "./database.js";
import { namesOf } from "./repository-names.js";
import { findRun, findRuns, listedRuns } from "./run-list.js";
import type { Tables } from "./schema.js";
import { TALLY, total } from "./spending.js";
import { TUNING_FORMAT } from "./tuning.js";

const MOST_BLOCKAGES = 10;

export function records(database: Database): Records {
  const { db, reader, now } = database;
  return {
    ...costs(database),
    runs: (page) => findRuns(reader, page, now()),
    // This and `events` go straight to their rows, so a command that reads one run starts no reader.
    run: (id) => findRun(db, id, now()),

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
      reader
        .selectFrom("ledger")
        .select(TALLY)
        .where("at", ">=", from)
        .where("at", "<", to)
        .$if(settledOnly, (calls) => calls.where("open", "=", 0))
        .executeTakeFirstOrThrow(),

    async outcomes(since) {
      const rows = await listedRuns(reader)
        .select(["outcome", total("1").as("count")])
        .where("outcome", "is not", null)
        .where("created_at", ">=", since)
        .groupBy("outcome")
        .execute();
      return Object.fromEntries(rows.map(({ outcome, count }) => [outcome, count]));
    },

    queue: () => queue(reader, now()),
    blockages: () => blockages(reader),
    tunings: (each) => tunings(reader, each),
  };
}

async function queue(db: Kysely<Tables>, now: number): Promise<QueueState> {
  const unfinished = await db
    .selectFrom("runs")
    .select(sql<number>`case when state = 'running' and held_until > ${now} then 1 else 0 end`.as("held"))
    .select(({ fn }) => ["lane" as const, total("1").as("count"), fn.min("created_at").as("since")])
    .where("state", "<>", DONE)
    // Expressions, here and below, keep SQLite to the index of unfinished runs. On a bare column it reads every run.
    .where(sql`delivery || ''`, "is not", null)
    .groupBy([sql`1`, "lane"])
    .execute();
  const parked = await db
    .selectFrom("runs")
    .select(["outage_of", total("1").as("count")])
    .where("state", "<>", DONE)
    .where(sql`lane || ''`, "=", "work")
    .where("parked_at", "is not", null)
    .groupBy("outage_of")
    .execute();
  const group = (lane: string, held: number): QueueState["waiting"]["work"] => {
    const { count = 0, since = null } = unfinished.find((row) => row.lane === lane && row.held === held) ?? {};
    return { count, since };
  };
  return {
    running: group("work", 1).count,
    parked: Object.fromEntries(parked.map(({ outage_of, count }) => [outage_of, count])),
    waiting: { intake: group("intake", 0), work: group("work", 0) },
  };
}

async function blockages(db: Kysely<Tables>): Promise<Blockage[]> {
  const shared = sql<boolean>`outage_of in ('provider', 'github', 'sandbox', 'disk')`;
  const groups = await db
    .selectFrom("runs")
    .select([
      sql<string | null>`case when ${shared} then null else repository end`.as("key"),
      "outage_of",
      total("1").as("runs"),
      sql<number>`min(parked_at)`.as("since"),
      // The run that holds the others back has the latest word on the cause.
      sql<string>`coalesce(max(case when holds = 1 then id end), max(case when tried = 1 then id end), max(id))`.as(
        "id",
      ),
    ])
    .where("state", "<>", DONE)
    .where("parked_at", "is not", null)
    .where("outage", "is not", null)
    .groupBy([sql`1`, "outage_of"])
    .orderBy("since")
    .limit(MOST_BLOCKAGES)
    .execute();
  if (groups.length === 0) return [];
  const rows = await db
    .selectFrom("runs")
    .select(["id", "kind", "outage"])
    .where(
      "id",
      "in",
      groups.map(({ id }) => id),
    )
    .execute();
  const nameOf = await namesOf(
    db,
    groups.flatMap(({ key }) => key ?? []),
  );
  return groups.flatMap(({ key, runs, since, id }) => {
    const { outage, kind } = rows.find((row) => row.id === id) ?? {};
    if (!outage) return [];
    return { obstacle: JSON.parse(outage), runs, since, run: kind ? id : null, repository: key && nameOf(key) };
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
