import { type Edit, type EditRefusal, refuse } from "./apply.js";

const SEARCH = /^\s*<{5,9} ?SEARCH\s*$/;
const DIVIDER = /^={7}\s*$/;
const REPLACE = /^\s*>{5,9} ?REPLACE\s*$/;
const FENCE = /^\s*(?:`{3,}|~{3,})[\w+-]*\s*$|^<\/?(?:source|code|pre)>$/;
const PATH_LINES = 3;
const LONGEST_PATH_LINE = 1000;

/**
 * The SEARCH/REPLACE blocks of a reply. A block's path stands above it, outside the fence (aider) or inside it after
 * `###` (Agentless); a block without one belongs to the file before. One malformed block refuses them all.
 */
export function parseBlocks(reply: string): { kind: "parsed"; edits: Edit[] } | EditRefusal {
  const lines = reply.split(/\r?\n/);
  const edits: Edit[] = [];
  let [from, start] = [0, -1];
  const malformed = (problem: string): EditRefusal => refuse(`SEARCH/REPLACE block ${edits.length + 1} ${problem}`);
  for (const [index, line] of lines.entries()) {
    if (SEARCH.test(line)) {
      if (start >= 0) break;
      start = index;
    } else if (REPLACE.test(line)) {
      if (start < 0) return malformed("has no start. Open it with <<<<<<< SEARCH.");
      const path = pathAbove(lines.slice(from, start)) ?? edits.at(-1)?.path;
      if (!path) return malformed("names no file. Put the path on a line of its own above it.");
      const body = lines.slice(start + 1, index).map((each) => `${each}\n`);
      const divider = body.findIndex((each) => DIVIDER.test(each));
      if (divider < 0 || divider !== body.findLastIndex((each) => DIVIDER.test(each))) {
        return malformed("needs exactly one ======= line, between the search and the replacement.");
      }
      edits.push({ path, search: body.slice(0, divider).join(""), replace: body.slice(divider + 1).join("") });
      [from, start] = [index + 1, -1];
    }
  }
  if (start >= 0) return malformed("has no end. Close it with >>>>>>> REPLACE.");
  return edits.length > 0 ? { kind: "parsed", edits } : refuse("The reply has no SEARCH/REPLACE block. Write one.");
}

function pathAbove(lines: string[]): string | undefined {
  const nearest = lines.filter((line) => line.trim() && !FENCE.test(line)).slice(-PATH_LINES);
  return nearest.map(pathIn).findLast(Boolean);
}

function pathIn(line: string): string | undefined {
  if (line.length > LONGEST_PATH_LINE) return undefined;
  const bare = line.trim().replace(/^(?:#+|\/\/|`{3}\w*) +/, "");
  const path = bare.replace(/^[*`]*(?:(?:file|path): *)?[*` ]*|[*`:]+$/gi, "");
  // A sentence may end in a path too, so spaces are allowed only after the first folder.
  const looksRight = /\s/.test(path) ? /^[^\s`]+\/[^`]*\.\w+$/.test(path) : /[\p{L}\d]$/u.test(path);
  return looksRight && (/[./]/.test(path) || !line.trim().endsWith(":")) ? path : undefined;
}
