import type { Folder } from "../folder.js";
import { iniLines, iniSection, type PythonProject } from "./project.js";

/** What running the tests needs. */
export interface Requirements {
  /** Whether the project itself can be installed. */
  isPackage: boolean;
  extras: string[];
  groups: string[];
  runtimeFiles: string[];
  testFiles: string[];
  /** Such as `pytest>=7`. */
  specifiers: string[];
  /** What the project's CI asks for by name. `loose` and `files` are in no lockfile. */
  fromCi?: { extras: string[]; groups: string[]; loose: string[]; files: string[] };
}

const TEST_NAME = /^(tests?|testing|unit-?tests?)$/;
const DEV_NAME = /^(dev|develop|development)$/;
export const REQUIREMENT_FILES = ["{,*/}*{requirements,constraints}*.{txt,in}", "requirements/**/*.{txt,in}"];
/** A package from the index, as opposed to a path, an address or an option. */
export const FROM_INDEX = "^[A-Za-z0-9][A-Za-z0-9._-]*(\\[[^/@]*\\])? *([(<>=!~;#][^/@]*)?$";

/** Those named for tests or, where there are none, for development. */
export function namedForTests<T>(items: T[], nameOf: (item: T) => string): T[] {
  const forTests = items.filter((item) => TEST_NAME.test(nameOf(item)));
  return forTests.length > 0 ? forTests : items.filter((item) => DEV_NAME.test(nameOf(item)));
}

export function requirementsOf(folder: Folder, project: PythonProject): Requirements {
  const { pyproject } = project;
  const testenv = iniSection(project.tox, "testenv");
  const toxDeps = iniLines(testenv, "deps").map((line) => line.replace("{toxinidir}/", ""));
  const toxFiles = toxDeps.flatMap((line) => line.match(/^-r *(\S+)$/)?.[1] ?? []).filter((path) => folder.has(path));
  const toxExtras = iniLines(testenv, "extras").flatMap((line) => (/^[\w, -]+$/.test(line) ? line.split(/[, ]+/) : []));
  const files = folder
    .matching(REQUIREMENT_FILES)
    .filter((path) => path.endsWith(".txt") && !/^(docs?|examples?)\//.test(path));
  const groups = namedForTests(Object.keys(pyproject["dependency-groups"]), String);
  const isPackage =
    project.setupPy !== "" || pyproject.project !== undefined || pyproject["build-system"] !== undefined;
  return {
    isPackage,
    groups,
    extras: [...new Set([...namedForTests(extrasOf(project), String), ...toxExtras])].filter(Boolean),
    runtimeFiles: files.filter((path) => /^(base|common)?$/.test(purposeOf(path)) && /^requirements[./]/.test(path)),
    testFiles: toxFiles.length > 0 ? toxFiles : namedForTests(files, purposeOf),
    specifiers: [
      ...groupMembers(project, groups),
      ...(pyproject.tool.uv?.["dev-dependencies"] ?? []),
      ...toxDeps.filter((line) => new RegExp(FROM_INDEX).test(line) && !line.includes("{")),
    ],
  };
}

/** `test` for requirements-test.txt, test_requirements.txt, requirements/test.txt and test/requirements.txt. */
function purposeOf(path: string): string {
  return path.replace(/\.txt$/, "").replace(/[-_./]?requirements[-_./]?/g, "");
}

export function extrasOf({ pyproject, setupPy, setupCfg }: PythonProject): string[] {
  const inSetupPy = /extras_require/.test(setupPy) ? setupPy.matchAll(/["'](\w+)["']\]? *[:=]/g) : [];
  return [
    ...Object.keys(pyproject.project?.["optional-dependencies"] ?? {}),
    ...Object.keys(pyproject.tool.poetry?.extras ?? {}),
    ...[...inSetupPy, ...iniSection(setupCfg, "options.extras_require").matchAll(/^(\w+) *=/gm)].map(
      (match) => match[1] ?? "",
    ),
  ];
}

export function groupMembers(project: PythonProject, names: string[], seen = new Set<string>()): string[] {
  const groups = new Map(Object.entries(project.pyproject["dependency-groups"]));
  return names.flatMap((name) => {
    if (seen.has(name)) return [];
    seen.add(name);
    return (groups.get(name) ?? []).flatMap((item) =>
      typeof item === "string" ? [item] : groupMembers(project, [item["include-group"]], seen),
    );
  });
}

/** Whether the tests can run from the work tree as it is, given pytest. */
export async function needsOnlyPytest(folder: Folder, project: PythonProject, wanted: Requirements): Promise<boolean> {
  const { pyproject, metadata } = project;
  const listed = await folder.sample([...wanted.runtimeFiles, ...wanted.testFiles]);
  const poetry = pyproject.tool.poetry;
  const declared = [
    ...listed.flatMap((text) => text.split("\n")),
    ...wanted.specifiers,
    ...wanted.extras.flatMap((extra) => pyproject.project?.["optional-dependencies"][extra] ?? [extra]),
    ...(pyproject.project?.dependencies ?? []),
    ...Object.keys({ ...poetry?.dependencies, ...poetry?.["dev-dependencies"], ...poetry?.group }),
  ];
  if (!declared.every((line) => /^(#.*|python|pytest *(>=[\d. ]+)?)?$/.test(line.trim()))) return false;
  if (!wanted.isPackage) return true;
  // Only installing makes entry points, a version for importlib.metadata, and packages in unusual places.
  const madeByInstalling = /install_requires(?! *= *\[\])|scripts\]|entry.points|dynamic *=|[-_]scm\b|\bworkspace\]/;
  const sources = await folder.sample(folder.matching(["{,src/}*/{__init__,*version*}.py"]));
  const ordinaryLayout = folder.matching(["{,src/}{,*/}*.py"], ["setup.py", "test*", "test*/**"]).length > 0;
  return (
    ordinaryLayout &&
    !madeByInstalling.test(metadata) &&
    !sources.some((text) => /importlib.*metadata|pkg_resources/.test(text))
  );
}
