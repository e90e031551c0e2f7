import semver from "semver";
import type { Folder } from "../folder.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import type { PythonProject } from "./project.js";

export const DEFAULT_VERSION = "3.12";
/** In order of preference. Today's installers need 3.8. */
const VERSIONS = [DEFAULT_VERSION, "3.13", "3.11", "3.10", "3.9", "3.8", "3.14"];

/** The pinned version, or else one that the project allows and is no newer than any that its classifiers name. */
export async function pythonVersion(folders: Folder[], project: PythonProject): Promise<string> {
  const pin = versionNumber(await pinnedVersion(folders, [".python-version"], ["python"]));
  if (pin) return pin;
  const range = semver.validRange(asSemver(requiredPython(project))) ?? "*";
  const allowed = VERSIONS.filter((version) => semver.satisfies(`${version}.99`, range));
  const named = [...project.metadata.matchAll(/Python :: 3\.(\d+)/g)].map((match) => Number(match[1]));
  const newest = named.length > 0 ? Math.max(8, ...named) : Number.POSITIVE_INFINITY;
  const known = allowed.find((version) => Number(version.split(".")[1]) <= newest);
  return known ?? allowed[0] ?? semver.minVersion(range)?.version ?? DEFAULT_VERSION;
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
