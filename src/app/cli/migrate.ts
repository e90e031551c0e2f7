import { existsSync } from "node:fs";
import { transfer } from "../../adapters/store/transfer.js";
import { ExplainedError } from "../../core/errors.js";
import { databaseFile, databaseUrl } from "../data-folder.js";

export async function migrateCommand(): Promise<void> {
  const url = databaseUrl(process.env);
  const file = databaseFile(process.env);
  if (!url) throw new ExplainedError("DATABASE_URL is not set. Set it to the empty PostgreSQL database to copy into.");
  if (!existsSync(file)) {
    throw new ExplainedError(`There is no database at ${file}. Set FIX_ME_DATA to the folder that Fix-Me has used.`);
  }
  const copied = await transfer(file, url);
  console.log(`Copied these rows from ${file}, which is unchanged:`);
  for (const [table, rows] of Object.entries(copied)) console.log(`  ${table}: ${rows}`);
  console.log("Start Fix-Me with the same DATABASE_URL. Unfinished runs will resume.");
}
