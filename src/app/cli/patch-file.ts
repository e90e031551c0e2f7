import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Repository } from "../../core/ports/repository.js";

const MAX_MIB = 64;
const MAKE_ONE = 'Make one with "git diff --binary HEAD > FILE".';

/** The patch's bytes, one to a character, as they were before an editor or a shell saved them. */
export async function readPatchFile(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_MIB * 2 ** 20 })).catch((cause: unknown) => {
    throw new ExplainedError(`The patch ${path} cannot be read (${messageOf(cause)}). Check the path.`, { cause });
  });
  if (bytes.length > MAX_MIB * 2 ** 20) {
    throw new ExplainedError(`The patch ${path} is over the limit of ${MAX_MIB} MiB. Leave out generated files.`);
  }
  // Windows PowerShell's `>` writes UTF-16.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const text = (isUtf16 ? Buffer.from(bytes.toString("utf16le")) : bytes)
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "");
  if (text.trim() === "") throw new ExplainedError(`The patch ${path} is empty. ${MAKE_ONE}`);
  if (!/^(diff --git |--- )/m.test(text)) throw new ExplainedError(`${path} is not a patch. ${MAKE_ONE}`);
  return text.endsWith("\n") ? text : `${text}\n`;
}

/** The tree of `head` with the patch applied. */
export async function patchedTree(repository: Repository, head: string, path: string, patch: string): Promise<string> {
  // Git never ends a header with CR, so one that does was saved that way. The files' own lines may have had it too.
  const resaved = /^(diff --git|\+\+\+) .*\r\n/m.test(patch);
  const readings = resaved
    ? [patch.replaceAll("\r\n", "\n"), patch.replace(/^(?!(?:[ +-](?!-- |\+\+ )))(.*)\r$/gm, "$1")]
    : [patch];
  const reasons: string[] = [];
  for (const reading of readings) {
    const applied = await repository.apply(head, Buffer.from(reading, "latin1"));
    if (applied.kind === "applied") return applied.tree;
    reasons.push(applied.reason);
  }
  throw new ExplainedError(
    `The patch ${path} does not apply to HEAD (${head.slice(0, 7)}). Check out the commit that it was made from, or make it again.`,
    { output: reasons[0] ?? "" },
  );
}
