import { optionValues } from "../../../ecosystems/ci-job.js";
import { pythonQuestion } from "./python-tools.js";
import type { TaskCall, TaskRunner } from "./task.js";

const FILES = {
  "tox.ini": /^\[testenv/m,
  "tox.toml": /^/,
  "pyproject.toml": /^\[tool\.tox/m,
  "setup.cfg": /^\[tox:tox\]/m,
};

/**
 * Chooses the environment that a call would run, or else an ordinary one for this Python with the most extras and the
 * latest releases, and has tox say what it installs and runs.
 */
const PROGRAM = String.raw`
import configparser, pathlib, re, shutil, subprocess
# To fill these in, tox would need the environment's own Python, which this sandbox may lack.
places = {"python": "python", "bin_?dir": "{env_dir}/bin", "site_?packages_?dir": "{env_dir}/lib"}
for file in filter(pathlib.Path.is_file, map(pathlib.Path, given["files"])):
    for name, place in places.items():
        file.write_bytes(re.sub(rf"\{{env_?{name}\}}".encode(), place.encode(), file.read_bytes()))
# tox-uv insists on finding uv, though nothing is installed here.
os.environ["TOX_UV_PATH"] = shutil.which("true")
def tox(*words):
    return subprocess.run([sys.executable, "-m", "tox", *words], check=True, stdout=subprocess.PIPE, text=True).stdout
major, minor = given["python"].split(".")[:2]
own = re.compile(rf"(^|-)(py)?{major}\.?{minor}($|-)")
unusual = re.compile("latest|main|master|dev|nightly|min|lowest|oldest|pypy|lint|doc|mypy|typ|style|stress|cov")
names = given["names"]
if not names:
    listed = re.findall(r"^[\w.-]+$", tox("list", "-d", "--no-desc"), re.M)
    versioned = [name for name in listed if re.search(r"(^|-)(py)?3", name)]
    fitting = [name for name in listed if own.search(name)] or versioned or [name for name in listed if re.search("test|unit|^py$", name)]
    names = sorted(reversed(fitting), key=lambda name: bool(unusual.search(name)))[:8] or ["py"]
keys = "deps extras dependency_groups commands_pre commands set_env change_dir env_dir".split()
config = configparser.RawConfigParser(strict=False)
printed = tox("config", "--colored", "no", "-e", ",".join(names), "-k", *keys, "--", *given["posargs"])
config.read_string(printed[printed.index("[testenv"):])
values = lambda section, key: [line for line in config[section].get(key, "").splitlines() if line and not line.startswith("#")]
sections = config.sections()
if not given["names"]:
    # Without an optional package, the tests that need it are skipped. Pins only choose versions, so they do not count.
    extras = lambda name: len(values(f"testenv:{name}", "extras") + values(f"testenv:{name}", "dependency_groups"))
    sections = ["testenv:" + min(names, key=lambda name: (bool(unusual.search(name)), -extras(name)))]
for section in sections:
    lines = lambda key: values(section, key)
    for extra in lines("extras"): say(["pip", "install", "-e", f".[{extra}]"])
    for group in lines("dependency_groups"): say(["pip", "install", "--group", group])
    for line in lines("deps"): say(["pip", "install", *(shlex.split(line) if line.startswith("-") else [line])])
    home = "".join(lines("env_dir"))
    env = dict(line.split("=", 1) for line in lines("set_env") if "=" in line and home not in line)
    env.pop("PYTHONHASHSEED", None)
    env.pop("PYTHONIOENCODING", None)
    for line in lines("commands_pre") + lines("commands"):
        words = [word.replace(home + "/bin/", "") for word in shlex.split(line.lstrip("-! "))]
        say([word for word in words if home not in word], env, "".join(lines("change_dir")) or ".")
`;

function names({ words, env }: TaskCall): string[] {
  const chosen = [...optionValues(words, "-e"), env.TOXENV ?? env.TOX_ENV ?? ""].find(Boolean) ?? "";
  return chosen.split(",").filter((name) => /^[\w.-]+$/.test(name) && !/^(py|ALL)$/.test(name));
}

export const tox: TaskRunner = {
  program: "tox",
  names,
  async usual(folder) {
    for (const [file, sign] of Object.entries(FILES))
      if (folder.has(file) && sign.test(await folder.text(file))) return { command: "tox", file };
    return null;
  },
  async script(call, ask) {
    const { words, folder, python } = call;
    const files = Object.keys(FILES);
    const settings = (await folder.sample(files)).join("\n");
    const packages = ["tox", ...(settings.includes("uv-venv") ? ["tox-uv-bare"] : [])];
    const posargs = words.includes("--") ? words.slice(words.indexOf("--") + 1) : [];
    return ask(pythonQuestion(packages, PROGRAM, { names: names(call), python, posargs, files }, folder, files));
  },
};
