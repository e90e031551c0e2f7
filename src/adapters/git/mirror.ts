import { existsSync } from "node:fs";
import { mkdir, rename, utimes, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { sha256 } from "../../core/hash.js";
import { git } from "./command.js";
import { scratchFolder } from "./scratch.js";

/**
 * A mirror has no branches, only a ref here for each commit that it holds whole. Such a ref never moves, so runs
 * that share the mirror cannot pull anything from under each other.
 */
export const HELD = "refs/held";

/** Other runs may be writing the same refs. */
export const SHARED = { "core.filesRefLockTimeout": "10000", "core.packedRefsTimeout": "10000" };

const digestOf = (parts: string[]): string => sha256(parts.join("\n")).slice(0, 12);

/** How the name of every folder with this label begins. Its readable part alone would not tell a-b/c from a/b-c. */
export function folderPrefix(label: string): string {
  return `${label.replace(/[^\w.-]+/g, "-").slice(0, 80)}-${digestOf([label])}-`;
}

/** A name for a folder: `label` for people, and a digest of `identity` to tell it from others. */
export function folderName(label: string, identity: string[]): string {
  return folderPrefix(label) + digestOf(identity);
}

/** Gives the folder of a bare repository, which appears whole or not at all. */
export async function ensureMirror(dataDir: string, name: string, shallow: string[] = []): Promise<string> {
  const parent = resolve(dataDir, "mirrors");
  const dir = join(parent, `${name}.git`);
  if (existsSync(dir)) {
    // Mirrors are evicted by when they were last used.
    await utimes(dir, new Date(), new Date());
    return dir;
  }
  await mkdir(parent, { recursive: true });
  const scratch = await scratchFolder(parent);
  try {
    await git(scratch.path, ["init", "--bare"], { env: { GIT_TEMPLATE_DIR: "" } });
    if (shallow.length > 0) await writeFile(join(scratch.path, "shallow"), `${shallow.join("\n")}\n`);
    await rename(scratch.path, dir);
  } catch (error) {
    if (!existsSync(dir)) throw error;
  } finally {
    await scratch.remove();
  }
  return dir;
}
