import { randomUUID } from "node:crypto";
import type { Expression, ExpressionBuilder, Kysely, SqlBool } from "kysely";
import type { Lane } from "../../core/ports/store.js";
import type { Trigger } from "../../core/run.js";
import { titleColumns } from "./listing.js";
import { UNPARKED } from "./parking.js";
import type { Tables } from "./schema.js";

type Run = Tables["runs"];

/** Issues and pull requests share one row of numbers. */
export function isOn(number: number): (where: ExpressionBuilder<Tables, "runs">) => Expression<SqlBool> {
  return (where) => where.or({ issue: number, pull: number });
}

/** What may change when a run passes from `intake` to `work`. */
export function columnsOf(trigger: Trigger): Pick<Run, "trigger" | "issue" | "pull"> & Partial<Run> {
  return {
    ...titleColumns("title" in trigger ? trigger.title : undefined),
    trigger: JSON.stringify(trigger),
    issue: trigger.issue,
    pull: "pull" in trigger ? trigger.pull : null,
  };
}

export function newRun(trigger: Trigger, now: number): Run {
  const event = trigger.kind === "command-line" ? null : trigger;
  return {
    title: null,
    search: null,
    reproduced: 0,
    opened_pull: null,
    notice: null,
    ...columnsOf(trigger),
    id: randomUUID(),
    delivery: event?.delivery ?? null,
    installation: event?.installation ?? null,
    repository: trigger.repository,
    label: trigger.kind === "label" ? trigger.label : null,
    sender: event?.sender ?? null,
    triggered_at: event?.at ?? now,
    created_at: now,
    lane: event ? "intake" : "work",
    kind: trigger.kind === "command-line" ? (trigger.job ?? "fix") : null,
    state: "queued",
    outcome: null,
    cancel_reason: null,
    generation: 0,
    held_until: 0,
    worked_ms: 0,
    failures: 0,
    deaths: 0,
    woken: 0,
    cap_usd: null,
    opens_pull: 0,
    has_turn: 0,
    journal_bytes: 0,
    errand: 0,
    ...UNPARKED,
  };
}

/** Workers find an installation's runs through its share of the lane. */
export async function ensureShare(tx: Kysely<Tables>, lane: Lane, installation: number): Promise<void> {
  await tx
    .insertInto("shares")
    .values({ lane, installation, served: 0, room: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
