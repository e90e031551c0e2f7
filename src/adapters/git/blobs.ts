import { git, gitStream, lines } from "./command.js";

export async function* readBlobs(dir: string, ids: string[]): AsyncGenerator<{ id: string; content: Uint8Array }> {
  let chunks: Buffer[] = [];
  let held = 0;
  // Chunks are joined only once a whole blob is there, or a large one would be copied over and over.
  let needed = 1;
  for await (const chunk of gitStream(dir, ["cat-file", "--batch", "--buffer"], { input: asInput(ids) })) {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) continue;
    let rest = Buffer.concat(chunks);
    for (;;) {
      const start = rest.indexOf("\n") + 1;
      needed = 1;
      if (start === 0) break;
      const [id = "", type, size] = rest.toString("latin1", 0, start - 1).split(" ");
      if (type !== "blob") throw new Error(`${dir} has no blob ${id}`);
      needed = start + Number(size) + 1;
      if (rest.length < needed) break;
      yield { id, content: rest.subarray(start, needed - 1) };
      rest = rest.subarray(needed);
    }
    chunks = [rest];
    held = rest.length;
  }
}

/** In the order asked; 0 for what the repository does not hold, such as a submodule's commit. */
export async function blobSizes(dir: string, ids: string[]): Promise<number[]> {
  if (ids.length === 0) return [];
  const sizes = await git(dir, ["cat-file", "--batch-check=%(objectsize)"], { input: asInput(ids) });
  return lines(sizes).map((size) => Number(size) || 0);
}

export async function writeBlob(dir: string, content: Uint8Array): Promise<string> {
  return git(dir, ["hash-object", "-w", "--no-filters", "--stdin"], { input: content });
}

function asInput(ids: string[]): string {
  return ids.map((id) => `${id}\n`).join("");
}
