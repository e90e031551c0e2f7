import type { Repository } from "../../core/ports/repository.js";

/** A point in the base's history that an issue names. */
export interface NamedVersion {
  /** A tag, or the start of a commit's id. */
  name: string;
  commit: string;
}

interface Version {
  /** Without zeros at the end, so that 1.2 and 1.2.0 are the same. */
  numbers: number[];
  /** Such as `rc1`. Empty for a release. */
  stage: string;
}

const STAGE = String.raw`(?:[-._]?((?:alpha|beta|rc|dev|pre|next|[ab](?=\.?\d))[-._]?\d{0,9}))?`;
const IN_TAG = new RegExp(String.raw`(?<![\d.])(\d{1,9}(?:[._]\d{1,9}){1,3})${STAGE}$`, "i");
const IN_TEXT = new RegExp(String.raw`(?<![\d.])(\d{1,9}(?:\.\d{1,9}){1,3})${STAGE}(?![\da-z]|\.\d)`, "gi");
/** What makes `1.2` a version, and not just a number. */
const CUE = /(?:\bv|[@=]=?|\b(?:version|release|since|in|on|with|using|to)\b[\s:*`#v]*)$/i;
const COMMIT_ID = /\b(?=\d*[a-f])[0-9a-f]{7,40}\b/g;
const MOST_NAMED = 20;

/**
 * The newest of the versions and commits that the text names. An older one is most often where the code last worked,
 * and a test that fails there shows nothing about the issue.
 */
export async function namedVersion(repository: Repository, base: string, text: string): Promise<NamedVersion | null> {
  const tags = tagsNamedIn(text, await repository.tagsUpTo(base));
  const ids = [...new Set(text.match(COMMIT_ID))];
  const names = [
    ...tags.slice(0, MOST_NAMED).map((tag) => ({ name: tag, revision: `refs/tags/${tag}` })),
    ...ids.slice(0, MOST_NAMED).map((id) => ({ name: id.slice(0, 7), revision: id })),
  ];
  const isWithin = async (commit: string, tip: string): Promise<boolean> =>
    (await repository.mergeBase(commit, tip)) === commit;
  let newest: NamedVersion | null = null;
  for (const { name, revision } of names) {
    const commit = await repository.findCommit(revision);
    if (!commit || !(await isWithin(commit, base))) continue;
    if (!newest || !(await isWithin(commit, newest.commit))) newest = { name, commit };
  }
  return newest;
}

/** The tags that stand for the versions in a text. Numbers that may be no versions count only where it has no others. */
export function tagsNamedIn(text: string, tags: string[]): string[] {
  const known = tags.flatMap((name) => {
    const match = IN_TAG.exec(name);
    return match ? { name, ...versionOf(match) } : [];
  });
  const mentions = [...text.matchAll(IN_TEXT)].slice(0, 500).map((match) => ({
    tags: tagsFor(versionOf(match), known),
    isSure: /\..*\./.test(match[1] ?? "") || CUE.test(text.slice(Math.max(0, match.index - 20), match.index)),
  }));
  const sure = mentions.filter(({ isSure }) => isSure).flatMap((mention) => mention.tags);
  const named = [...new Set(sure.length > 0 ? sure : mentions.flatMap((mention) => mention.tags))];
  // Each package of a workspace has tags of its own, such as `cart@1.2.0`.
  const ofNamedPackage = named.filter((tag) => tag.includes("@") && text.includes(tag.slice(0, tag.lastIndexOf("@"))));
  return ofNamedPackage.length > 0 ? ofNamedPackage : named;
}

function versionOf([, digits = "", stage = ""]: RegExpMatchArray): Version {
  const numbers = digits.split(/[._]/).map(Number);
  while (numbers.length > 2 && numbers.at(-1) === 0) numbers.pop();
  return { numbers, stage: stage.toLowerCase().replace(/[-._]/g, "") };
}

/** A patch release is often tagged on a branch of its own. The release before it in its series then stands in. */
function tagsFor(wanted: Version, known: (Version & { name: string })[]): string[] {
  const exact = known.filter(
    ({ numbers, stage }) => numbers.join() === wanted.numbers.join() && stage === wanted.stage,
  );
  if (exact.length > 0) return exact.map(({ name }) => name);
  const patchOf = ({ numbers }: Version): number => numbers[2] ?? 0;
  const seriesOf = ({ numbers }: Version): string => numbers.slice(0, 2).join();
  const before = known.filter(
    (each) => !each.stage && seriesOf(each) === seriesOf(wanted) && patchOf(each) < patchOf(wanted),
  );
  const latest = Math.max(...before.map(patchOf));
  return before.filter((each) => patchOf(each) === latest).map(({ name }) => name);
}
