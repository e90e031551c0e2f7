import { chmod, readFile, readlink, stat, symlink, unlink, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { listOnHost } from "./host-program.js";

/** Where a snapshot was taken, and what in it names that place: a venv's scripts, `.pth` files, absolute links. */
interface Mentions {
  origin: string;
  files: string[];
  links: string[];
}

const RECORD = "mentions.json";

/** Searches `copy`, a copy of the sandbox at `origin`, so that no start from it has to. */
export async function recordMentions(copy: string, origin: string): Promise<void> {
  const [files, links] = await Promise.all([
    listOnHost('cd "$1" && LC_ALL=C grep -rlF -D skip --null -e "$2" work home; [ $? -le 1 ]', copy, origin),
    listOnHost('cd "$1" && find work home -type l -lname "/*" -print0', copy),
  ]);
  await writeFile(join(copy, RECORD), JSON.stringify({ origin, files, links } satisfies Mentions));
}

/** Makes a restored snapshot name its new folder. Otherwise a test could run the old copy's code, and nobody know. */
export async function relocate(folder: string): Promise<void> {
  const { origin, files, links }: Mentions = JSON.parse(await readFile(join(folder, RECORD), "utf8"));
  for (const file of files) await rewriteFile(join(folder, file), Buffer.from(origin), Buffer.from(folder));
  for (const link of links.map((path) => join(folder, path))) {
    const target = await readlink(link);
    if (!target.startsWith(origin)) continue;
    await unlink(link);
    await symlink(folder + target.slice(origin.length), link);
  }
}

async function rewriteFile(path: string, from: Buffer, to: Buffer): Promise<void> {
  const [content, { mode, atimeMs, mtimeMs }] = await Promise.all([readFile(path), stat(path)]);
  // A program takes a path of the same length. Other binary files may carry a checksum.
  const isProgram = (mode & 0o100) !== 0 || path.endsWith(".pyc");
  if (content.includes(0) && !(isProgram && from.length === to.length)) return;
  const parts: Buffer[] = [];
  let done = 0;
  for (let at = content.indexOf(from); at >= 0; at = content.indexOf(from, done)) {
    parts.push(content.subarray(done, at), to);
    done = at + from.length;
  }
  await chmod(path, mode | 0o200);
  await writeFile(path, Buffer.concat([...parts, content.subarray(done)]));
  await chmod(path, mode);
  await utimes(path, atimeMs / 1000, mtimeMs / 1000); // Or build tools would take it for changed.
}
