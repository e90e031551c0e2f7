import { codeList } from "./markdown/safe.js";

/** Each reason, as it leads a list of paths. Both the fixer and the maintainer read them. */
const REASONS = {
  scratch: "Left out as scratch or build output",
  ignored: "Left out because git ignores them",
  installed: "Changes to installed packages are left out",
  "too-large": "Left out because a new file may hold 2 MiB at most",
  submodule: "Changes inside a submodule belong to another repository, and are left out",
  nested: "Left out because each is a git repository of its own",
  frozen: "The reproduction is frozen, so the fixer's changes to it are left out",
  rebuilt: "The build writes these files, so its output took the place of the fixer's edits",
} as const;

/** Something that an agent changed, and that is not in the delivered tree. A folder's path ends in a slash. */
export interface LeftOut {
  path: string;
  why: keyof typeof REASONS;
}

export function isLeftOutReason(why: unknown): boolean {
  return typeof why === "string" && Object.hasOwn(REASONS, why);
}

export function leftOutAs(why: LeftOut["why"], paths: string[]): LeftOut[] {
  return paths.map((path) => ({ path, why }));
}

/** One sentence of Markdown for each reason. */
export function describeLeftOut(leftOut: LeftOut[]): string[] {
  return Object.entries(REASONS).flatMap(([reason, sentence]) => {
    const paths = [...new Set(leftOut.filter(({ why }) => why === reason).map(({ path }) => path))];
    return paths.length > 0 ? `${sentence}: ${codeList(paths, 20)}.` : [];
  });
}

/** Whether the agent may believe that this is part of its patch. It was told beforehand of scratch and the reproduction. */
export function isUnexpected({ why }: LeftOut): boolean {
  return why !== "scratch" && why !== "frozen";
}
