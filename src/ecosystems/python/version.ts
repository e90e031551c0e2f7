import semver from "semver";
import type { Runtime } from "../../core/environment-plan.js";
import type { CiJob } from "../ci-job.js";
import type { Folder } from "../folder.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import { fromConda, printsVersion, RUNTIME_HOME } from "../runtime.js";
import type { PythonProject } from "./project.js";

/** Of Python 3. Today's installers need 3.8. */
const MINORS = [8, 9, 10, 11, 12, 13, 14];
const NEWEST_DEFAULT = 12;

/** The pinned version, or else one that the project allows and that was well established in its day. */
export async function pythonVersion(folders: Folder[], project: PythonProject, job?: CiJob): Promise<string> {
  const pin = versionNumber(await pinnedVersion(folders, [".python-version"], ["python"]));
  if (pin) return pin;
  const tested = /^3\.(\d+)/.exec(job?.versions.python?.[0] ?? "");
  if (tested && MINORS.includes(Number(tested[1]))) return tested[0];
  const range = semver.validRange(asSemver(requiredPython(project))) ?? "*";
  const lowest = semver.minVersion(range);
  const allowed = MINORS.filter((minor) => semver.satisfies(`3.${minor}.99`, range));
  const named = [...project.metadata.matchAll(/Python :: 3\.(\d+)/g)].map((match) => Number(match[1]));
  // Classifiers often name a version before its release, and a project supports about four versions at a time.
  const ceiling = Math.min(
    NEWEST_DEFAULT,
    named.length > 0 ? Math.max(...named) - 1 : NEWEST_DEFAULT,
    lowest?.major === 3 ? lowest.minor + 3 : NEWEST_DEFAULT,
  );
  const minor = allowed.findLast((candidate) => candidate <= ceiling) ?? allowed[0];
  return minor === undefined ? (lowest?.version ?? `3.${NEWEST_DEFAULT}`) : `3.${minor}`;
}

/** Undefined for a project that pins nothing, and that any Python still in use will do for. */
export async function pythonRuntime(
  folders: Folder[],
  project: PythonProject,
  version: string,
): Promise<Runtime | undefined> {
  const minor = version.split(".").slice(0, 2).join(".");
  const isPinned = versionNumber(await pinnedVersion(folders, [".python-version"], ["python"])) !== undefined;
  const range = semver.validRange(asSemver(requiredPython(project))) ?? "*";
  const allowed = MINORS.map((each) => `3.${each}`).filter((each) => semver.satisfies(`${each}.99`, range));
  if (!isPinned && allowed.includes("3.10")) return undefined;
  const onHost = `python${minor} "$(pyenv root 2>/dev/null)"/versions/${minor}.*/bin/python`;
  const find = `for python in ${onHost}; do found=$("$python" -c 'import sys; print(sys.executable)' 2>/dev/null) && break; done`;
  return {
    name: `Python ${minor}`,
    check: printsVersion("python3 --version", isPinned ? [minor] : [...new Set([minor, ...allowed])]),
    sources: [
      `{ ${find}; } && [ "$found" ] && mkdir -p "${RUNTIME_HOME}/bin" && for name in python python3; do ln -s "$found" "${RUNTIME_HOME}/bin/$name"; done`,
      fromConda(`python=${minor} pip`),
    ],
  };
}

function requiredPython({ pyproject, metadata }: PythonProject): string {
  const declared = pyproject.project?.["requires-python"] ?? pyproject.tool.poetry?.dependencies.python;
  if (typeof declared === "string") return declared;
  return metadata.match(/python_requires *= *["']?([<>=!~][<>=!~\d.*, ]+)/)?.[1] ?? "";
}

function asSemver(specifiers: string): string {
  return specifiers
    .replace(/!= *[\d.*]+/g, "")
    .replace(/~= *(\d+\.\d+\.\d+)/g, "~$1")
    .replaceAll("~=", "^")
    .replaceAll("==", "=")
    .replaceAll(",", " ");
}
