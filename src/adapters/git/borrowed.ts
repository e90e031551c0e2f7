import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "../../core/ports/repository.js";
import { git } from "./command.js";
import type { LocalSource } from "./local-source.js";
import { shallowCommits } from "./packs.js";
import { gitRepository } from "./repository.js";
import { scratchFolder } from "./scratch.js";

/** Gives `work` a temporary repository that reads the source's objects and keeps new ones to itself. It copies nothing. */
export async function withBorrowed<T>(
  { gitDir }: LocalSource,
  work: (repository: Repository) => Promise<T>,
): Promise<T> {
  const scratch = await scratchFolder();
  try {
    await git(scratch.path, ["init", "--bare"], { env: { GIT_TEMPLATE_DIR: "" } });
    await writeFile(join(scratch.path, "objects", "info", "alternates"), `${join(gitDir, "objects")}\n`);
    const shallow = await shallowCommits(gitDir);
    if (shallow.length > 0) await writeFile(join(scratch.path, "shallow"), `${shallow.join("\n")}\n`);
    return await work(gitRepository(scratch.path));
  } finally {
    await scratch.remove();
  }
}
