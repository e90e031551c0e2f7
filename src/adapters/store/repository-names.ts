import { type Kysely, sql } from "kysely";
import { shortName } from "../../core/run.js";
import { IS_LISTED } from "./listing.js";
import type { Tables } from "./schema.js";

/** Past this many keys, reading every name costs less than asking for each. */
const FEW_KEYS = 100;

/** The keys that a name may stand for. One from before ids were stored is the name itself, and a folder's may be. */
export async function keysNamed(db: Kysely<Tables>, name: string): Promise<string[]> {
  const rows = await db
    .selectFrom("repositories")
    .select("key")
    .where(sql`lower(name)`, "=", name.toLowerCase())
    .execute();
  if (rows.length > 0) return rows.map(({ key }) => key);
  return [name, ...(name.startsWith("local/") ? await foldersNamed(db, name) : [])];
}

async function foldersNamed(db: Kysely<Tables>, name: string): Promise<string[]> {
  const folders = db
    .selectFrom("runs")
    .select("repository")
    .distinct()
    .where(IS_LISTED)
    .where("repository", "like", "local/%");
  return (await folders.execute()).map(({ repository }) => repository).filter((key) => shortName(key) === name);
}

/** Gives the present name for each of these keys. */
export async function namesOf(db: Kysely<Tables>, keys: string[]): Promise<(key: string) => string> {
  const wanted = [...new Set(keys)];
  const query = db
    .selectFrom("repositories")
    .select(["key", "name"])
    .$if(wanted.length <= FEW_KEYS, (all) => all.where("key", "in", wanted));
  const names = new Map((wanted.length > 0 ? await query.execute() : []).map(({ key, name }) => [key, name]));
  return (key) => names.get(key) ?? key;
}
