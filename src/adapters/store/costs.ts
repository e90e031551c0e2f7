import { type Kysely, sql } from "kysely";
import { z } from "zod";
import { startOf } from "../../core/calendar.js";
import { parseJson } from "../../core/json.js";
import type { CalendarSpan, Records, RepositoryResults } from "../../core/ports/records.js";
import type { Database } from "./database.js";
import { keysNamed, namesOf } from "./repository-names.js";
import { inRepositories, listedRuns } from "./run-list.js";
import type { Tables } from "./schema.js";
import { settledIn, spentIn, total, unsettledIn } from "./spending.js";
import { trialsOf } from "./tuning.js";

const DAY_MS = 86_400_000;
const OF_TRIALS = trialsOf("");

/** Only the caps of a `start` event, since checking all its settings for each repository would take too long. */
const startCaps = z.object({
  data: z.object({ config: z.object({ budget: z.object({ usd_per_day: z.number(), usd_per_month: z.number() }) }) }),
});

function mergesIn(db: Kysely<Tables>, { from, to }: Pick<CalendarSpan, "from" | "to">, keys?: string[]) {
  return db
    .selectFrom("pull_requests")
    .where("state", "=", "merged")
    .where("at", ">=", from)
    .where("at", "<", to)
    .$if(keys !== undefined, (rows) => rows.where("repository", "in", keys ?? []));
}

/** What was spent, and what came of it. */
export function costs({ reader: db, now }: Database): Pick<Records, "spending" | "history" | "results" | "caps"> {
  const keysOf = async (name?: string): Promise<string[] | undefined> =>
    name === undefined ? name : keysNamed(db, name);
  const ownerOf = (key: string): string => (key.endsWith(OF_TRIALS) ? key.slice(0, -OF_TRIALS.length) : key);

  return {
    async spending(span) {
      const keys = (await keysOf(span.repository))?.flatMap((key) => [key, trialsOf(key)]);
      const rows = await spentIn(db, { ...span, keys }, now());
      const nameOf = await namesOf(
        db,
        rows.map(({ repository }) => ownerOf(repository)),
      );
      return rows.map((row) => ({
        ...row,
        repository: nameOf(ownerOf(row.repository)),
        isTuning: row.repository.endsWith(OF_TRIALS),
      }));
    },

    async history(span) {
      const keys = await keysOf(span.repository);
      const settled = await settledIn(db, { ...span, keys })
        .select(["at", total("usd").as("usd"), total("unpriced_calls").as("unpricedCalls")])
        .where("repository", "not like", sql.lit(trialsOf("%")))
        .groupBy("at")
        .execute();
      const unsettled = (await unsettledIn(db, { ...span, keys }, now())).filter(
        (row) => !row.repository.endsWith(OF_TRIALS),
      );
      const merges = await mergesIn(db, span, keys)
        .select([sql<number>`at - at % ${sql.lit(DAY_MS)}`.as("day"), total("1").as("merged")])
        .groupBy(sql`1`)
        .execute();

      const sums = new Map<number, { at: number; usd: number; unpricedCalls: number; merged: number }>();
      const add = (at: number, { usd = 0, unpricedCalls = 0, merged = 0 }): void => {
        const sum = sums.get(at) ?? { at, usd: 0, unpricedCalls: 0, merged: 0 };
        sums.set(at, {
          at,
          usd: sum.usd + usd,
          unpricedCalls: sum.unpricedCalls + unpricedCalls,
          merged: sum.merged + merged,
        });
      };
      for (const row of [...settled, ...unsettled]) add(row.at, row);
      for (const row of merges) add(startOf(span.unit, row.day), row);
      return [...sums.values()];
    },

    async results(period) {
      const keys = await keysOf(period.repository);
      const runs = await listedRuns(db)
        .select([
          sql<string>`repository || ''`.as("repository"),
          total("1").as("runs"),
          total("reproduced").as("reproduced"),
          total("case when outcome = 'fixed' then 1 end").as("fixed"),
        ])
        .where("kind", "=", "fix")
        .where("created_at", ">=", period.from)
        .where("created_at", "<", period.to)
        .$if(keys !== undefined, (all) => all.where(inRepositories(keys ?? [])))
        .groupBy(sql`1`)
        .execute();
      const merges = await mergesIn(db, period, keys)
        .select(["repository", total("1").as("merged")])
        .groupBy("repository")
        .execute();
      const rows: RepositoryResults[] = [
        ...runs.map((row) => ({ ...row, merged: 0 })),
        ...merges.map((row) => ({ ...row, runs: 0, reproduced: 0, fixed: 0 })),
      ];
      const nameOf = await namesOf(
        db,
        rows.map(({ repository }) => repository),
      );
      return rows.map((row) => ({ ...row, repository: nameOf(row.repository) }));
    },

    async caps(names, before) {
      const found = new Map<string, { dayUsd: number; monthUsd: number }>();
      const known = await db
        .selectFrom("repositories")
        .select(["key", "name"])
        .where("name", "in", ["", ...names])
        .execute();
      const lastStart = (key: string) => sql<string | null>`(
        select (select event from events where run = runs.id and path = 'start') from runs
        where repository = ${key} and created_at < ${before}
          and exists (select 1 from events where run = runs.id and path = 'start')
        order by created_at desc limit 1
      )`;
      const keyOf = (name: string): string => known.find((row) => row.name === name)?.key ?? name;
      const starts = names.map((name, index) => lastStart(keyOf(name)).as(`start${index}`));
      const row = starts.length > 0 ? await db.selectNoFrom(starts).executeTakeFirstOrThrow() : {};
      for (const [index, name] of names.entries()) {
        const budget = startCaps.safeParse(parseJson(row[`start${index}`] ?? "")).data?.data.config.budget;
        if (budget) found.set(name, { dayUsd: budget.usd_per_day, monthUsd: budget.usd_per_month });
      }
      return found;
    },
  };
}
