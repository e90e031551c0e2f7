import type { Folder } from "./folder.js";

const TASK_FILES = [
  "{Makefile,makefile,justfile,Justfile,Taskfile.y{,a}ml,tox.ini,tox.toml,hatch.toml,noxfile.py,tasks.py}",
  "{.gitlab-ci.yml,.travis.yml,azure-pipelines.yml,.circleci/config.yml,.pre-commit-config.yaml}",
  ".github/{workflows/*,actions/*/action}.y{,a}ml",
  "{ci,.ci,script,scripts}/{*.sh,lint,check,test}",
  "{.ci.*,lint,check}.sh",
];
/** The tables of pyproject.toml that hold commands. */
const TASK_TABLE = /^\[+tool\.(tox|poe|taskipy|(hatch\.envs\.[^\]]+|pdm|rye)\.scripts)\b/;
/** What may stand before a program on the line that runs it. */
const LEAD = [
  String.raw`(?:^|&&|;)[ \t]*(?:- +)?(?:[\w-]+(?::| *=)[ \t]+)?[@+]?`,
  String.raw`(?:[A-Z_]+=\S* +)*(?:(?:uv|poetry|pdm|pipenv) run (?:--\S+ )*|python3? -m )?`,
].join("");

/**
 * The text of the repository's CI jobs, hooks and task files, which shows the tools that it really runs. It is empty
 * for a repository that has none, where a tool's settings are the only sign.
 */
export async function habitsOf(folders: Folder[]): Promise<string> {
  const distinct = folders.filter((folder, index) => folders.findIndex(({ path }) => path === folder.path) === index);
  const texts = await Promise.all(
    distinct.map(async (folder) => [
      ...(await folder.sample(folder.matching(TASK_FILES))),
      ...commandsInTables(await folder.text("pyproject.toml")),
    ]),
  );
  return texts
    .flat()
    .join("\n")
    .replace(/^[ \t]*#.*/gm, "")
    .replace(/\\\n\s*/g, "")
    .trim();
}

/** A command there is a string, or a list of words. */
function commandsInTables(pyproject: string): string[] {
  return pyproject
    .split(/^(?=\[+tool)/m)
    .filter((table) => TASK_TABLE.test(table))
    .flatMap((table) => [...table.replace(/(?<=\[?"[^"\s]+)", +"/g, " ").matchAll(/"([^"\n]+)"/g)])
    .map(([, command = ""]) => command);
}

/** The arguments of each call of a program, a regular expression, that needs no variable and no other command. */
export function callsOf(habits: string, program: string): string[] {
  // tox lists packages one to a line, just as it does commands.
  const commands = habits.replace(/^(deps|allowlist_externals|extras) *=.*(\n[ \t]+.*)*/gm, "");
  return [...commands.matchAll(new RegExp(`${LEAD}${program}(?= |$)([^&;\\n#]*)`, "gm"))]
    .filter(([line]) => !/^\s*(- +)?(name|id|key|toxenv|tox_env|env|envlist|components?|tool)\b/.test(line))
    .map(([, words = ""]) => words.replace(/\{(posargs|args)(?::([^}]*))?\}/g, "$2").replaceAll("{toxinidir}/", ""))
    .filter((words) => /^[\w\s=.,/:*-]*$/.test(words))
    .map((words) => words.trim().replace(/\s+/g, " "));
}
