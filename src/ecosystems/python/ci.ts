import { posix } from "node:path";
import { everyOne } from "../../core/shell.js";
import { type Call, type CiJob, callsOfKind, commandFrom, lineOf, optionValues, valuesOf } from "../ci-job.js";
import type { Folder } from "../folder.js";
import type { PythonProject } from "./project.js";
import { extrasOf, FROM_INDEX, groupMembers, type Requirements } from "./requirements.js";

/** Installers, task runners and reporting tools, which the tests themselves do without. */
const CI_TOOLS =
  /^(pip|wheel|virtualenv|uv|poetry|pdm|pipenv|hatch|nox|tox(-[\w-]+)?|build|twine|flit|codecov|coveralls)(?![\w.-])/i;
const PIP_VALUED =
  /^(-[rcfitp]|--(requirement|constraint|group|extra|find-links|(extra-)?index-url|target|python|only-binary|no-binary|upgrade-strategy|progress-bar|resolution|config-settings))$/;

/** What the job installs, and what running the project needs. It is the guess when the job names nothing. */
export function requirementsIn(
  job: CiJob,
  folder: Folder,
  project: PythonProject,
  guessed: Requirements,
): Requirements {
  const calls = callsOfKind(job, "install");
  const byPip = calls.filter((call) => /^(uv )?pip install /.test(lineOf(call)));
  const operands = byPip.flatMap((call) => {
    const words = valuesOf(call);
    return words.filter(
      (word, at) => at > words.indexOf("install") && !PIP_VALUED.test(words[at - 1] ?? "") && !/^-(?!e\.)/.test(word),
    );
  });
  const words = calls.flatMap(valuesOf);
  const listed = (...options: string[]): string[] =>
    optionValues(words, ...options).flatMap((value) => value.split(/[, ]+/));
  const chosen = (all: string[], everything: string, named: string[]): string[] =>
    all.filter((name) => words.includes(everything) || named.some((each) => normal(each) === normal(name)));

  const inBrackets = operands.flatMap((word) => /^(?:-e)?\.\/?\[(.*)\]$/.exec(word)?.[1]?.split(/, */) ?? []);
  const extras = [
    ...new Set([...inBrackets, ...chosen(extrasOf(project), "--all-extras", listed("--extra", "--extras", "-E"))]),
  ];
  const groupNames = Object.keys({
    ...project.pyproject["dependency-groups"],
    ...project.pyproject.tool.poetry?.group,
  });
  const groups = chosen(groupNames, "--all-groups", listed("--group", "--with", "-G"));
  const testFiles = byPip
    .flatMap((call) => optionValues(valuesOf(call), "-r", "--requirement").map((path) => posix.join(call.folder, path)))
    .map((path) => posix.relative(`/${folder.path}`, `/${path}`))
    .filter((path) => folder.has(path) && !guessed.runtimeFiles.includes(path));
  const isWanted = (specifier: string): boolean =>
    new RegExp(FROM_INDEX).test(specifier) && !CI_TOOLS.test(specifier) && !/\.(whl|gz)$/.test(specifier);
  const loose = [...operands, ...listed("--with").filter((name) => !groups.includes(name))].filter(isWanted);
  const specifiers = [...new Set([...groupMembers(project, groups).filter((each) => !CI_TOOLS.test(each)), ...loose])];
  const namesNothing =
    extras.length + testFiles.length + specifiers.filter((each) => !/^setuptools/.test(each)).length === 0;
  const fromCi = { extras, groups, loose, files: testFiles };
  return namesNothing
    ? { ...guessed, fromCi }
    : { ...guessed, extras, groups, testFiles: [...new Set(testFiles)], specifiers, fromCi };
}

function normal(name: string): string {
  return name.toLowerCase().replace(/[_.]/g, "-");
}

export function testCommandIn(job: CiJob, folder: Folder): string {
  const commands = callsOfKind(job, "test").map((call) => commandFrom(folder.path, call, withPython3(call)));
  return everyOne([...new Set(commands)]);
}

/** A machine may have neither `python` nor pytest's script. */
function withPython3({ command }: Call): string {
  return command.replace(/^python(?= )/, "python3").replace(/^py\.?test(?= |$)/, "python3 -m pytest");
}
