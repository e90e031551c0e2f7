import { createReadStream } from "node:fs";
import { mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Pack, pack } from "tar-stream";
import { git, lines } from "./command.js";
import { commonDir, copyObjects, shallowCommits, tagsUpTo } from "./packs.js";
import { scratchFolder } from "./scratch.js";

// A copied folder has new inodes and change times; without the last two of `core`, git would read every file again.
const CONFIG = `[core]
	repositoryformatversion = 0
	bare = false
	filemode = true
	autocrlf = false
	trustctime = false
	checkStat = minimal
[gc]
	auto = 0
[user]
	name = Fix-Me
	email = fix-me@localhost
`;

// This file outranks the repository's own .gitattributes. A filter's program, such as Git LFS, could not do its work here.
const ATTRIBUTES = "* !filter\n";

const FOLDERS = ["info", "objects", "objects/pack", "refs", "refs/heads", "refs/tags"];

export async function* exportCommit(dir: string, revision: string): AsyncGenerator<Uint8Array> {
  const scratch = await scratchFolder();
  try {
    const files = await assemble(dir, revision, scratch.path);
    const tar = pack();
    archive(tar, scratch.path, files).catch((error) => tar.destroy(error));
    yield* tar as AsyncIterable<Uint8Array>;
  } finally {
    await scratch.remove();
  }
}

/** Makes `target` a git folder, and gives the paths of its files. */
async function assemble(dir: string, revision: string, target: string): Promise<string[]> {
  const [source, commit] = await Promise.all([
    commonDir(dir),
    git(dir, ["rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`]),
  ]);
  const [tags, shallow] = await Promise.all([tagsUpTo(dir, commit), shallowAncestors(source, commit)]);
  const texts = {
    HEAD: `${commit}\n`,
    config: CONFIG,
    "info/attributes": ATTRIBUTES,
    "packed-refs": tags.map(({ id, ref }) => `${id} ${ref}\n`).join(""),
    ...(shallow.length > 0 && { shallow: `${shallow.join("\n")}\n` }),
  };
  for (const folder of FOLDERS) await mkdir(join(target, folder));
  for (const [path, text] of Object.entries(texts)) await writeFile(join(target, path), text);
  await copyObjects({ source, target }, [commit, ...tags.map(({ id }) => id)]);
  const packs = await readdir(join(target, "objects", "pack"));
  return [...Object.keys(texts), ...packs.map((name) => `objects/pack/${name}`)];
}

/** The rest of the shallow list may name later commits. */
async function shallowAncestors(gitDir: string, commit: string): Promise<string[]> {
  const shallow = new Set(await shallowCommits(gitDir));
  if (shallow.size === 0) return [];
  return lines(await git(gitDir, ["rev-list", "--max-parents=0", commit, "--"])).filter((id) => shallow.has(id));
}

async function archive(tar: Pack, root: string, files: string[]): Promise<void> {
  for (const folder of ["", ...FOLDERS]) tar.entry({ name: join(".git", folder), type: "directory" });
  for (const path of files) {
    const { size } = await stat(join(root, path));
    const content = createReadStream(join(root, path), { highWaterMark: 1 << 20 });
    await pipeline(content, tar.entry({ name: `.git/${path}`, size }));
  }
  tar.finalize();
}
