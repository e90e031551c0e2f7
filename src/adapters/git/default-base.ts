import { git, lines, orNull } from "./command.js";
import type { LocalSource } from "./local-source.js";

export interface NamedCommit {
  name: string;
  commit: string;
}

const MAIN_BRANCHES = ["HEAD", "main", "master", "trunk", "develop"];
const REMOTES = ["upstream", "origin"];

/**
 * The branch that a change most likely began from: of the main branches, the one that leaves it the fewest commits.
 * Where it has none of its own, uncommitted work stands on `head` itself. Null when no branch leaves a change at all.
 */
export async function defaultBase(
  { dir }: LocalSource,
  { head, isDirty, preferred }: { head: NamedCommit; isDirty: boolean; preferred: string | null },
): Promise<NamedCommit | null> {
  const names = preferred === null ? MAIN_BRANCHES : [preferred, ...MAIN_BRANCHES];
  const usual = names.flatMap((name) => [
    ...REMOTES.map((each) => `refs/remotes/${each}/${name}`),
    `refs/heads/${name}`,
  ]);
  const own = await git(dir, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", head.name]).catch(
    orNull,
  );
  const format = "--format=%(refname) %(objectname) %(symref) %(upstream)";
  const listing = await git(dir, ["for-each-ref", format, "refs/heads", "refs/remotes"]);
  const refs = new Map(
    lines(listing).map((line) => {
      const [ref = "", commit = "", target, upstream = ""] = line.split(" ");
      return [ref, { name: (target || ref).replace(/^refs\/\w+\//, ""), commit, upstream }];
    }),
  );
  // A branch that was made from a release branch tracks that. One that tracks its own pushed copy tells nothing.
  const branch = refs.get(own ?? "");
  const tracked = branch && !branch.upstream.endsWith(`/${branch.name}`) ? [branch.upstream] : [];
  // Uncommitted work on a main branch did not begin from another local one, which may be long out of use.
  const bases = isDirty && usual.includes(own ?? "") ? usual.filter((ref) => ref.startsWith("refs/remotes/")) : usual;

  let best: (NamedCommit & { ahead: number }) | null = null;
  for (const ref of [...tracked, ...bases]) {
    const candidate = refs.get(ref);
    // The main branch is no base for its own commits, but its pushed copy is.
    if (!candidate || ref === own) continue;
    const ahead = Number(await git(dir, ["rev-list", "--count", `${candidate.commit}..${head.commit}`]));
    if (ahead === 0) return isDirty ? head : null;
    if (!best || ahead < best.ahead) best = { ...candidate, ahead };
  }
  return best ? { name: best.name, commit: best.commit } : isDirty ? head : null;
}
