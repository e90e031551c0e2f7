import { shellWord } from "../../../core/shell.js";
import type { Folder } from "../../../ecosystems/folder.js";
import type { TaskQuestion } from "./task.js";

const TOOLS = "$TMPDIR/task-runner";

/** A question that a Python program answers, with these packages at hand and `given` as JSON in its first argument. */
export function pythonQuestion(
  packages: string[],
  program: string,
  given: unknown,
  folder: Folder,
  files: string[],
): TaskQuestion {
  // From $HOME, so that a version manager does not insist on a pinned version that it lacks.
  const python = `"$(cd && python3 -c 'import sys; print(sys.executable)')"`;
  const source = `import json, os, shlex, sys
sys.path.insert(0, os.environ["PYTHONPATH"])
given = json.loads(sys.argv[1])
answer = open(os.environ["ANSWER"], "w", buffering=1)
def say(words, env={}, folder="."):
    variables = [f"{name}={value}" for name, value in env.items() if value is not None]
    print("( cd", shlex.quote(str(folder)), "&&", shlex.join(["env", *variables, *map(str, words)]), ")", file=answer)
${program}`;
  const words = [source, JSON.stringify(given)].map(shellWord).join(" ");
  return {
    install: `${python} -m pip install --quiet --retries 2 --no-compile --disable-pip-version-check --target "${TOOLS}" ${packages.join(" ")}`,
    // The project may be one of the tool's own dependencies, so its folder stays off the search path.
    command: `cd ${shellWord(`./${folder.path}`)} && PYTHONPATH="${TOOLS}" PYTHONSAFEPATH=1 ${python} -c ${words}`,
    reads: [...files, "pyproject.toml"].map((path) => folder.fromRoot(path)),
  };
}
