import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Kysely } from "kysely";
import { newRun } from "../../src/adapters/store/run-rows.js";
import type { Tables } from "../../src/adapters/store/schema.js";
import { event, replyData } from "../../test/support/events.js";

export const RUNS = 100_000;
export const CALLS_A_RUN = 10;
/** The run with a long journal. */
export const LONG_RUN = "run-0";
const STEPS = 600;
const PARKED = 200;
const YEAR_MS = 365 * 86_400_000;
const JOURNAL = join(import.meta.dirname, "../../test/core/journal/fixtures/journal-1.jsonl");

const numbers = (amount: number): string =>
  `with recursive numbers(i) as (select cast(0 as bigint) union all select i + 1 from numbers where i < ${amount - 1})`;
const quoted = (value: unknown): string => (typeof value === "string" ? `'${value}'` : String(value));

/** A year of made-up runs, with their calls and pull requests. Ids are in no order, as real ones are. */
export async function fillHistory(
  db: Kysely<Tables>,
  run: (text: string) => Promise<unknown>,
  now: number,
): Promise<void> {
  const where = { delivery: "", installation: 1, repository: "", issue: 1, sender: "ann", at: 0 };
  const row = newRun({ ...where, kind: "label", label: "fix-me", title: "", body: "A long story. ".repeat(60) }, now);
  const outcome = `case i % 7 when 0 then 'error' when 1 then 'not_fixed' when 2 then 'needs_info' else 'fixed' end`;
  const isParked = `i between 1 and ${PARKED}`;
  const obstacle = { of: "provider", needsMending: false, message: "It answers 503.", isQuiet: false };
  const columns = {
    ...Object.fromEntries(Object.entries(row).map(([name, value]) => [name, quoted(value)])),
    id: `'run-' || (i * 7919 % ${RUNS})`,
    delivery: "'old-' || i",
    repository: "'acme/r' || (case when i % 10 < 3 then 0 else i / 10 % 200 end)",
    issue: "i / 2 + 1",
    created_at: `${now} - i * ${Math.floor(YEAR_MS / RUNS)}`,
    lane: "'work'",
    kind: "case when i % 11 = 1 then 'follow-up' else 'fix' end",
    state: `case when ${isParked} then 'queued' else 'done' end`,
    outcome: `case when ${isParked} then null else ${outcome} end`,
    held_until: String(now + YEAR_MS),
    parked_at: `case when ${isParked} then ${now} end`,
    outage: `case when ${isParked} then ${quoted(JSON.stringify(obstacle))} end`,
    outage_of: `case when ${isParked} then 'provider' end`,
    title: "'The total of cart ' || i || ' is wrong after a discount is removed'",
    search: "'the total of cart ' || i || ' is wrong after a discount is removed'",
    reproduced: "case when i % 7 in (0, 2) then 0 else 1 end",
    opened_pull: "case when i % 7 > 2 then i end",
  };
  await run(`insert into runs (${Object.keys(columns).map((name) => `"${name}"`)})
    ${numbers(RUNS)} select ${Object.values(columns)} from numbers`);
  await run(`insert into repositories (id, key, name, named_at, installation)
    ${numbers(200)} select 5000000 + i, 'acme/r' || i, 'acme/r' || i, 0, 1 from numbers`);
  await run(`insert into pull_requests (repository, number, issue, state, at)
    select repository, opened_pull, issue, case when opened_pull % 3 = 0 then 'closed' else 'merged' end, created_at
    from runs where opened_pull is not null`);
  await run(`insert into ledger (id, run, generation, repository, at, open, path, agent, model, usd, input_tokens,
      output_tokens, cached_tokens, ms, estimated)
    ${numbers(CALLS_A_RUN)} select id || '-' || i, id, 1, repository, created_at + i, 0, 'fixer/' || i, 'fixer',
      'model-' || (i % 3), 0.01, 3000, 100, 0, 900, 0 from runs cross join numbers`);

  const budget = { usd_per_day: 20, usd_per_month: 100 };
  const start = event("start", "start", { base: { branch: "main", commit: "abc" }, config: { budget } });
  await run(
    `insert into events select id, 1, 'start', ${quoted(JSON.stringify(start))} from runs where id <> '${LONG_RUN}'`,
  );
  await db.insertInto("events").values(longJournal()).execute();
}

function longJournal(): Tables["events"][] {
  const real = readFileSync(JOURNAL, "utf8").trim().split("\n");
  const text = "A line of a command's output.\n".repeat(100);
  const steps = Array.from({ length: STEPS - real.length }, (_, step) =>
    step % 2 === 0 ? event("model", `long/${step}`, replyData()) : event("tool", `long/${step}`, { text }),
  );
  return [...real.slice(0, -1), ...steps.map((step) => JSON.stringify(step)), ...real.slice(-1)].map((line, index) => ({
    run: LONG_RUN,
    position: index + 1,
    path: JSON.parse(line).path,
    event: line,
  }));
}
