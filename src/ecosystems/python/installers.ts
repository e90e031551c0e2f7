import type { DependencyResolver } from "../../core/environment-plan.js";
import { shellWord } from "../../core/shell.js";
import type { Folder } from "../folder.js";
import type { PythonProject } from "./project.js";
import { extrasOf, FROM_INDEX, namedForTests, type Requirements } from "./requirements.js";

export const VENV = "$HOME/.venv";
/** Resolvers install into VENV. Where set-up made none, an empty one would hide the packages that it did get. */
export const ADOPT_VENV = `[ -d "${VENV}" ] || {
  own=$(python3 -c 'import sys; print(sys.prefix if sys.prefix != sys.base_prefix else "")')
  case $own in "$PWD"/* | "$HOME"/*) ln -s "$own" "${VENV}" ;; *) python3 -m venv --system-site-packages "${VENV}" ;; esac
}`;
/** Where uv and Poetry go when the machine lacks them, apart from the project's own packages. */
export const TOOLS = "$HOME/.python-tools";

const PYTHON = `"${VENV}/bin/python"`;
const PIP = "-m pip install --quiet --retries 2";
export const PIP_INSTALL = `${PYTHON} ${PIP}`;

export interface Installer {
  /** Installs the project and what its tests need into the virtual environment. */
  install: string;
  resolver: DependencyResolver;
}

/** Without an image, the host may have the wanted version beside its default one. */
export function createVenv(version: string): string {
  const minor = version.split(".").slice(0, 2).join(".");
  const pythons = `python${minor} "$(pyenv root 2>/dev/null)"/versions/${minor}.*/bin/python`;
  // From $HOME, so that a version manager does not insist on a pinned version that it lacks.
  return `(cd && for python in ${pythons} python3; do "$python" -V &>/dev/null && break; done; "$python" -m venv "${VENV}")`;
}

const ENSURE_UV = `{ uv --version &>/dev/null || ${PIP_INSTALL} --target "${TOOLS}" uv; }`;
const ENSURE_POETRY = `{ poetry --version &>/dev/null || { ${PYTHON} -m venv "${TOOLS}" && "${TOOLS}/bin/python" ${PIP} poetry; }; }`;

/** The commit's date, but not before the year by which packages had caught up with this version of Python. */
const AS_OF = `$({ git log -1 --format=%cs; ${PYTHON} -c 'import sys; print(f"{2012 + sys.version_info[1]}-01-01")'; } | sort | tail -1)`;
/** Editable installs need build backends from this date or later. */
const EDITABLE_SINCE = "2022-12-01";

/**
 * Installs the versions of the commit's day, with uv, because later releases often break an old commit. pip installs
 * the newest when that fails, and whenever it has been given an index of its own, which uv would not ask.
 */
export function installAsOfCommit(words: string[]): string {
  const wanted = words.join(" ");
  const backendDay = `$(printf '%s\\n' $day ${EDITABLE_SINCE} | sort | tail -1)`;
  const backends = `--exclude-newer-package={setuptools,wheel,flit-core,poetry-core}=${backendDay}`;
  const dated = `day=${AS_OF} && uv pip install --quiet --exclude-newer=$day ${backends} ${wanted}`;
  return `{ ! ${PYTHON} -m pip config list | grep index >/dev/null && ${ENSURE_UV} && ${dated}; } || ${PIP_INSTALL} ${wanted}`;
}

export function installerOf(folder: Folder, project: PythonProject, wanted: Requirements): Installer {
  const { poetry, uv } = project.pyproject.tool;
  if (folder.has("uv.lock") || uv?.workspace || uv?.sources) return withLoose(withUv(folder, project, wanted), wanted);
  if (folder.has("poetry.lock") || poetry) return withLoose(withPoetry(folder, project, wanted), wanted);
  return withPip(folder, project, wanted);
}

function withLoose(installer: Installer, { fromCi }: Requirements): Installer {
  const words = [...flags("--requirement", fromCi?.files ?? []), ...(fromCi?.loose ?? []).map(shellWord)];
  if (words.length === 0) return installer;
  return { ...installer, install: `${installer.install} && { ${installAsOfCommit(words)}; }` };
}

/** The guessed names, and those of CI's that are among `all`. */
function chosenOf(all: string[], fromCi: string[] = []): string[] {
  return [...new Set([...namedForTests(all, String), ...fromCi.filter((name) => all.includes(name))])];
}

function flags(flag: string, values: string[]): string[] {
  return values.map((value) => `${flag}=${shellWord(value)}`);
}

export function pyprojectsOf(folder: Folder, { pyproject }: PythonProject): string[] {
  const members = pyproject.tool.uv?.workspace?.members ?? [];
  return folder.matching(["pyproject.toml", ...members.map((glob) => `${glob}/pyproject.toml`)]);
}

/** A lockfile that the repository does not keep is not left behind. */
function withoutNewLockfile(folder: Folder, lockfile: string, command: string): string {
  return folder.has(lockfile) ? command : `(trap 'rm -f ${lockfile}' EXIT; ${command})`;
}

function withUv(folder: Folder, project: PythonProject, { fromCi }: Requirements): Installer {
  const sync = [
    `${ENSURE_UV} && uv sync --quiet --inexact --all-packages --python ${PYTHON}`,
    ...flags("--extra", chosenOf(extrasOf(project), fromCi?.extras)),
    ...flags("--group", chosenOf(Object.keys(project.pyproject["dependency-groups"]), fromCi?.groups)),
  ].join(" ");
  return {
    install: withoutNewLockfile(folder, "uv.lock", folder.has("uv.lock") ? `${sync} --frozen` : sync),
    resolver: {
      manifests: pyprojectsOf(folder, project),
      lockfiles: folder.matching(["uv.lock"]),
      command: withoutNewLockfile(folder, "uv.lock", `${sync} --no-build --no-install-workspace`),
    },
  };
}

function withPoetry(folder: Folder, project: PythonProject, { fromCi }: Requirements): Installer {
  const choices = [
    ...flags("--extras", chosenOf(extrasOf(project), fromCi?.extras)),
    ...flags("--with", chosenOf(Object.keys(project.pyproject.tool.poetry?.group ?? {}), fromCi?.groups)),
  ];
  // Poetry is written in Python: it must not import the project's modules in place of its own dependencies.
  const poetry = "PYTHONPATH= poetry --no-interaction";
  const install = [`${poetry} install`, ...choices].join(" ");
  const resolve = `${poetry} lock && POETRY_INSTALLER_ONLY_BINARY=:all: ${install} --no-root`;
  return {
    // An application is often no package that could be installed.
    install: withoutNewLockfile(folder, "poetry.lock", `${ENSURE_POETRY} && { ${install} || ${install} --no-root; }`),
    resolver: {
      manifests: ["pyproject.toml"],
      lockfiles: folder.matching(["poetry.lock"]),
      command: withoutNewLockfile(folder, "poetry.lock", `${ENSURE_POETRY} && ${resolve}`),
    },
  };
}

function withPip(folder: Folder, { pyproject, setupPy }: PythonProject, wanted: Requirements): Installer {
  const files = [...wanted.runtimeFiles, ...wanted.testFiles];
  const extras = wanted.extras.length > 0 ? `[${wanted.extras.join(",")}]` : "";
  const rest = [...flags("--requirement", files), ...wanted.specifiers.map(shellWord), "pytest"];
  const everything = installAsOfCommit([...(wanted.isPackage ? [`-e ${shellWord(`.${extras}`)}`] : []), ...rest]);
  const resolver = pipResolver(folder, wanted);
  if (!pyproject.project || pyproject["build-system"] || setupPy !== "") return { install: everything, resolver };
  // An application may list its dependencies in pyproject.toml and yet be no package that could be built.
  const { dependencies, "optional-dependencies": optional } = pyproject.project;
  const declared = [...dependencies, ...wanted.extras.flatMap((extra) => optional[extra] ?? [])].map(shellWord);
  return { install: `${everything} || ${installAsOfCommit([...declared, ...rest])}`, resolver };
}

/** Prints what the manifests named as its arguments require, without running the project's build backend. */
const LIST_REQUIREMENTS = `import configparser, sys
from pip._vendor import tomli
wanted = sys.argv[1].split(",")
for path in sys.argv[2:]:
    text = open(path, encoding="utf-8-sig").read()
    if path.endswith(".toml"):
        file = tomli.loads(text)
        project = file.get("project", {})
        lists = [*project.get("optional-dependencies", {}).items(), *file.get("dependency-groups", {}).items()]
        print(*project.get("dependencies", []), sep="\\n")
        print(*(item for name, items in lists if name in wanted for item in items), sep="\\n")
    elif path.endswith(".cfg"):
        file = configparser.RawConfigParser()
        file.read_string(text)
        print(file.get("options", "install_requires", fallback=""))
        print(*(file.get("options.extras_require", name, fallback="") for name in wanted), sep="\\n")
    else:
        print(*(line.split(" #")[0].strip(" \\\\") for line in text.splitlines()), sep="\\n")`;

function pipResolver(folder: Folder, wanted: Requirements): DependencyResolver {
  const manifests = [...folder.matching(["pyproject.toml", "setup.cfg"]), ...wanted.runtimeFiles, ...wanted.testFiles];
  const names = [...wanted.extras, ...wanted.groups].join(",");
  const list = `${PYTHON} -I -c ${[LIST_REQUIREMENTS, names, ...manifests].map(shellWord).join(" ")}`;
  // Paths, addresses and options are left out, because pip would build them even when it is told to take only wheels.
  const fromIndex = `sed -n -E ${shellWord(`\\%${FROM_INDEX}%p`)}`;
  const command = `set -o pipefail; ${list} | ${fromIndex} > "$TMPDIR/wanted.txt" && ${PIP_INSTALL} --only-binary :all: -r "$TMPDIR/wanted.txt"`;
  return { manifests, lockfiles: [], command };
}
