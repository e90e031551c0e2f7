import { optionValues } from "../../../ecosystems/ci-job.js";
import { pythonQuestion } from "./python-tools.js";
import type { TaskCall, TaskRunner } from "./task.js";

/** Hatch lists each environment with its matrix, templates and overrides applied. */
const PROGRAM = String.raw`
import re, subprocess
shown = subprocess.run([sys.executable, "-m", "hatch", "env", "show", "--json"], check=True, stdout=subprocess.PIPE, text=True)
environments = json.loads(shown.stdout.strip().splitlines()[-1])
names = [name for name in environments if name.split(".")[0] == given["environment"]]
unusual = lambda name: (bool(re.search("min|lowest|oldest|pypy|dev|main", name)), environments[name].get("python") != given["python"])
config = environments[min(names, key=unusual)]
for extra in config.get("features", []): say(["pip", "install", "-e", f".[{extra}]"])
for group in config.get("dependency-groups", []): say(["pip", "install", "--group", group])
for wanted in config.get("dependencies", []) + config.get("extra-dependencies", []): say(["pip", "install", wanted])
for name, value in config.get("env-vars", {}).items(): print(f"export {name}={shlex.quote(value)}", file=answer)
script, *rest = given["words"]
for line in config.get("scripts", {}).get(script, [shlex.quote(script)]):
    line = re.sub(r"\{env:\w+:?([^{}]*)\}", r"\1", re.sub(r"\{root(:real)?\}", ".", line.lstrip("- ")))
    filled, count = re.subn(r"\{args:?([^{}]*)\}", lambda found: shlex.join(rest) or found[1], line)
    print("(", filled if count else f"{line} {shlex.join(rest)}", ")", file=answer)
`;

/** The environment and the words that `hatch run` or `hatch test` is given. */
function requestOf({ words, env }: TaskCall): { environment: string; words: string[] } | null {
  if (words[0] === "test") return { environment: "hatch-test", words: ["run"] };
  if (!words.includes("run")) return null;
  const after = words.slice(words.indexOf("run") + 1);
  const [first = "", ...rest] = after.slice(after.findIndex((word) => !/^[+-]|^\$\?/.test(word)));
  const [named, script] = first.includes(":") ? first.split(":") : [undefined, first];
  const environment = named ?? optionValues(words, "-e", "--env")[0] ?? env.HATCH_ENV ?? "default";
  return { environment: environment.replace(/\..*/, "") || "default", words: [script ?? "", ...rest] };
}

export const hatch: TaskRunner = {
  program: "hatch",
  names(call) {
    const request = requestOf(call);
    return request ? [`${request.environment}:${request.words[0]}`] : ["info"];
  },
  async usual(folder) {
    for (const file of ["hatch.toml", "pyproject.toml"]) {
      const text = await folder.text(file);
      const scripts = text.matchAll(/^\[(?:tool\.hatch\.)?envs\.([\w-]+)\.scripts\]((?:\n(?!\[).*)*)/gm);
      for (const [, environment = "", table = ""] of scripts) {
        const script = /^(tests?|run) *=/m.exec(table)?.[1];
        if (script && /^(default|tests?)$/.test(environment))
          return { command: `hatch run ${environment}:${script}`, file };
      }
      if (/^\[+(tool\.hatch\.)?envs\.hatch-test\b/m.test(text)) return { command: "hatch test", file };
    }
    return null;
  },
  async script(call, ask) {
    const request = requestOf(call);
    const given = { ...request, python: call.python };
    return request && ask(pythonQuestion(["hatch"], PROGRAM, given, call.folder, ["hatch.toml"]));
  },
};
