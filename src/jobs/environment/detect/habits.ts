import type { Folder } from "./folder.js";

const TASK_FILES = [
  "{Makefile,justfile,tox.ini,noxfile.py,.gitlab-ci.yml}",
  ".github/workflows/*.y{,a}ml",
  ".pre-commit-config.yaml",
];

/** The text of the repository's CI jobs, hooks and task files, which shows the tools that it really runs. */
export async function habitsOf(folders: Folder[]): Promise<string> {
  const texts = await Promise.all(folders.map((folder) => folder.sample(folder.matching(TASK_FILES))));
  return texts
    .flat()
    .join("\n")
    .replace(/^[ \t]*#.*/gm, "");
}
