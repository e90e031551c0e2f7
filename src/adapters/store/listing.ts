import { type RawBuilder, sql } from "kysely";
import type { JournalEvent } from "../../core/journal/events.js";
import type { Trigger } from "../../core/run.js";
import type { Tables } from "./schema.js";

// A run's row repeats the few facts of its journal that the list of runs is filtered by.

type Listing = Pick<Tables["runs"], "title" | "search" | "reproduced" | "opened_pull">;

/** GitHub's own limit, which also keeps a row within what PostgreSQL can index. */
const LONGEST_TITLE = 256;

/** The condition of the index `runs_listed`. A planner uses that index only for a query that repeats it. */
export const IS_LISTED = sql<boolean>`kind is not null and coalesce(outcome, '') <> 'ignored'`;

/** SQLite knows the capitals of ASCII alone, so titles and queries are both folded here. */
export function searchable(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

export function titleColumns(given: string | undefined): Partial<Listing> {
  const title = [...(given ?? "").replaceAll("\0", "")].slice(0, LONGEST_TITLE).join("");
  return title ? { title, search: searchable(title) } : {};
}

/** A follow-up's trigger has no title, so it takes the one that an earlier run on its issue has. */
export function titleOfIssue({ repository, issue }: Trigger): Record<"title" | "search", RawBuilder<string | null>> {
  const earlier = (column: string): RawBuilder<string | null> => sql`(select ${sql.ref(column)} from runs as earlier
    where repository = ${repository} and issue = ${issue} and title is not null order by created_at + 0 desc limit 1)`;
  return { title: earlier("title"), search: earlier("search") };
}

export function listingColumns({ kind, data }: JournalEvent): Partial<Listing> {
  if (kind === "start") return titleColumns(data.issue?.title);
  if (kind === "report" && data.reproduction) return { reproduced: 1 };
  if (kind !== "end") return {};
  return {
    ...((data.reproduced || (data.outcome === "fixed" && !data.followUp)) && { reproduced: 1 }),
    ...(data.pullRequest && !data.followUp && { opened_pull: data.pullRequest.number }),
  };
}
