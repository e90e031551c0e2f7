import { type Kysely, sql } from "kysely";
import type { Tables } from "./schema.js";

/** What differs between SQLite and PostgreSQL. Every query on top of it is the same for both. */
export interface Database {
  db: Kysely<Tables>;
  /** For reads that may take long. They keep neither this process nor the queries on `db` waiting. */
  reader: Kysely<Tables>;
  /** The time by a clock that all who use the database share. */
  now(): number;
  /** A transaction that no other with the same key overlaps, so that what it reads still holds when it writes. */
  exclusively<Result>(key: string, work: (tx: Kysely<Tables>) => Promise<Result>): Promise<Result>;
  /** A transaction that outlives this process at once, but a power cut only after the next ordinary one. */
  unflushed<Result>(work: (tx: Kysely<Tables>) => Promise<Result>): Promise<Result>;
  /** Whether the same query may work later: the connection was lost, or the disk is full. */
  isOutage(error: unknown): boolean;
  /** Takes deleted rows out of the files too, as far as that is ours to do. */
  erase(): Promise<void>;
  close(): Promise<void>;
}

/** A literal, since a planner picks the partial index of unfinished runs only when it can see the value. */
export const DONE = sql.lit("done" as const);
