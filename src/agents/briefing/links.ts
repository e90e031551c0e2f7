import type { LinkedIssue } from "../../core/issue.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import { textOf } from "../../core/text.js";

/** Lines of a file, as a permalink names them. */
interface Permalink {
  revision: string;
  path: string;
  first: number;
  last: number;
}

export interface Linked {
  issues: LinkedIssue[];
  excerpts: { place: string; text: string }[];
}

const MOST_LINKS = 4;
const MOST_LINES = 80;
const CODE = /^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|`[^`\n]*`/gm;
const REFERENCE =
  /(?<url>https?:\/\/[^\s<>()[\]"']{1,500})|(?<![\w/&#.-])(?:(?<name>[\w.-]{1,100}\/[\w.-]{1,100})?#|GH-)(?<number>[1-9]\d{0,8})(?![\w-])/gi;

/** What a text links to in this repository, outside its code. No other repository is ever named in the result. */
export function linksIn(
  text: string,
  { fullName, url }: Pick<Checkout, "fullName" | "url">,
): { numbers: number[]; permalinks: Permalink[] } {
  const numbers = new Set<number>();
  const permalinks = new Map<string, Permalink>();
  for (const { groups = {} } of text.replace(CODE, " ").matchAll(REFERENCE)) {
    const isOurs = !groups.name || groups.name.toLowerCase() === fullName?.toLowerCase();
    if (groups.number && isOurs) numbers.add(Number(groups.number));
    if (!url || !groups.url?.toLowerCase().startsWith(`${url.toLowerCase()}/`)) continue;
    const rest = groups.url.slice(url.length + 1);
    const number = /^(?:issues|pull)\/([1-9]\d{0,8})\b/.exec(rest)?.[1];
    if (number) numbers.add(Number(number));
    const [, revision, path, first, last = first] =
      /^blob\/([^/]+)\/([^?#]+)[^#]*#L(\d{1,7})(?:C\d+)?(?:-L(\d{1,7}))?/.exec(rest) ?? [];
    if (revision && path)
      permalinks.set(rest, { revision, path: decoded(path), first: Number(first), last: Number(last) });
  }
  return { numbers: [...numbers], permalinks: [...permalinks.values()] };
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** Reads the first few of each kind. `known` are the numbers of what the agents are given anyway. */
export async function readLinks(
  text: string,
  checkout: Checkout,
  forge: Pick<Forge, "readLinked">,
  known: (number | null)[],
): Promise<Linked> {
  const { numbers, permalinks } = linksIn(text, checkout);
  const wanted = numbers.filter((number) => !known.includes(number)).slice(0, MOST_LINKS);
  const issues = await Promise.all(wanted.map((number) => forge.readLinked?.(number) ?? null));
  const excerpts = await Promise.all(permalinks.slice(0, MOST_LINKS).map((link) => excerptAt(checkout, link)));
  return { issues: issues.filter((issue) => issue !== null), excerpts: excerpts.filter((each) => each !== null) };
}

/** Only from the base's own history: the host's copy also holds strangers' commits and, in an evaluation, the fix. */
async function excerptAt(
  { repository, commit: base, branch }: Checkout,
  { revision, path, first, last }: Permalink,
): Promise<Linked["excerpts"][number] | null> {
  const isHash = /^[0-9a-f]{7,40}$/.test(revision);
  const commit = isHash ? await repository.mergeBase(revision, base).catch(() => null) : base;
  if (!commit || (isHash ? !commit.startsWith(revision) : revision !== branch)) return null;
  const isListed = (await repository.listFiles(commit)).some((file) => file.path === path && file.bytes < 2 ** 22);
  const content = isListed ? await repository.readFile(commit, path) : null;
  if (!content || content.includes(0)) return null;
  const lines = textOf(content)
    .split(/\r?\n/)
    .slice(Math.max(0, first - 1), Math.min(last, first - 1 + MOST_LINES));
  if (lines.length === 0) return null;
  return { place: `${path}, from line ${first}, at ${commit.slice(0, 7)}`, text: lines.join("\n") };
}
