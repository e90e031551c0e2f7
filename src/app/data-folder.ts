import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { folderName } from "../adapters/git/mirror.js";
import { fileCache } from "../adapters/store/file-cache.js";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Cache } from "../core/ports/cache.js";
import { variable } from "../core/variables.js";

export function dataPath({ FIX_ME_DATA, XDG_DATA_HOME }: NodeJS.ProcessEnv): string {
  return resolve(FIX_ME_DATA || join(XDG_DATA_HOME || join(homedir(), ".local", "share"), "fix-me"));
}

/** PostgreSQL's address; null for SQLite. */
export function databaseUrl(env: NodeJS.ProcessEnv): string | null {
  return variable(env, "DATABASE_URL") ?? null;
}

/** Neither it nor its folder need exist. */
export function databaseFile(env: NodeJS.ProcessEnv): string {
  return join(dataPath(env), "fix-me.db");
}

/** Opening the store would make an SQLite database that is not there yet. */
export function hasDatabase(env: NodeJS.ProcessEnv): boolean {
  return databaseUrl(env) !== null || existsSync(databaseFile(env));
}

/** Makes the folder for the database, mirrors and caches. It holds private code, so only its owner may read it. */
export function dataFolder(env: NodeJS.ProcessEnv): string {
  const folder = dataPath(env);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new ExplainedError(
      `The data folder cannot be made (${messageOf(cause)}). Set FIX_ME_DATA to a folder that you can write to.`,
      { cause },
    );
  }
  return folder;
}

export function cacheFor(dataDir: string, repository: string): Cache {
  return fileCache(join(dataDir, "cache", folderName(repository, [repository])));
}
