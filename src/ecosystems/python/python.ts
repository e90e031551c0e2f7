import { posix } from "node:path";
import { shellWord } from "../../core/shell.js";
import type { CiJob } from "../ci-job.js";
import { type Ecosystem, joinSearchPaths, type ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import { requirementsIn, testCommandIn } from "./ci.js";
import { ciRules } from "./ci-rules.js";
import { pythonEvidence } from "./evidence.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";
import { pythonImports } from "./imports.js";
import { inlineTests } from "./inline-tests.js";
import { createVenv, installAsOfCommit, installerOf, PIP_INSTALL, pyprojectsOf, TOOLS, VENV } from "./installers.js";
import { packaging } from "./packaging.js";
import { type PythonProject, readProject } from "./project.js";
import { needsOnlyPytest, REQUIREMENT_FILES, requirementsOf } from "./requirements.js";
import { type Tools, toolsOf } from "./tools.js";
import { pythonRuntime, pythonVersion } from "./version.js";

const TEST_FILES = ["**/test_*.py", "**/*_test.py", "**/test{,s}.py"];
const MANIFESTS = ["setup.{py,cfg}", "tox.ini", "{uv,poetry}.{lock,toml}", ...REQUIREMENT_FILES];
const PYTEST = "python3 -m pytest";
const HAS_PYTEST = "python3 -c 'import pytest' 2>/dev/null";
/** Tests write no bytecode, so without these every Python process would compile all that it imports. */
const COMPILE = "python3 -m compileall -qq -j0";
const COMPILE_PACKAGES = `${COMPILE} "${VENV}/lib" &>/dev/null || true`;
/** Bytecode would hide a compiler's warning until the patch touched its file, so such a file gets none. */
const STRICTLY = "PYTHONWARNINGS=error::SyntaxWarning,error:invalid:DeprecationWarning";
/** This kind is checked against its source's hash. Tests may list their own folders, so those get none. */
const COMPILE_SOURCES = `${STRICTLY} ${COMPILE} --invalidation-mode checked-hash -x '/(\\.|(tests?|testing|docs?|examples?|fixtures|node_modules)/)' .`;

const COMPILES = /ext.modules|cffi_modules|cythonize|setuptools.rust|maturin|mesonpy|scikit.build/;
/**
 * setuptools compares the times of an extension's listed sources alone, and so would miss a change to a header or an
 * include file. The Python is the PATH's, since configured set-up may have made another environment than ours.
 * Without `--use-pep517` an older pip calls `setup.py develop`, which in a new setuptools needs the network.
 */
const REBUILD = [
  "DIST_EXTRA_CONFIG=$HOME/.rebuild.cfg CYTHON_FORCE_REGEN=1",
  "python3 -m pip install --quiet --no-index --no-deps --no-build-isolation --use-pep517 -e .",
].join(" ");
const FORCE_REBUILDS = `printf '[build_ext]\\nforce = 1\\n' >"$HOME/.rebuild.cfg"`;

const PARSE = 'import ast, os; ast.parse(open(os.environ["text"], "rb").read(), os.environ["path"])';

export const python: Ecosystem = {
  name: "Python",
  markers: ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
  sources: ["**/*.py"],
  looseTests: TEST_FILES,
  programs: ["python", "python3", "pytest", "pip", "uv", "poetry", "tox", "mypy"],
  hasTests: async (folder) => folder.hasAny(...TEST_FILES, "{test,tests,testing}/**/*.py"),
  // A subpackage may have a setup.py, and a manual its own requirements and tests that are only examples.
  async standsAlone(folder) {
    if (folder.has("__init__.py")) return false;
    return (
      folder.hasAny("{pyproject.toml,setup.py}") || (folder.hasAny(...TEST_FILES) && !/\bdocs?\b/.test(folder.path))
    );
  },
  names: {
    offeredBy: (folder) =>
      folder
        .matching(["{,src/}*.py", "{,src/}*/*.py"])
        .map((path) => path.replace(/^src\/|\/.*|\.py$/g, ""))
        .filter((name) => !/^(tests?|test_.*|conftest|setup|docs?|scripts)$/.test(name)),
    usedIn: (source) => [...source.matchAll(/^[ \t]*(?:from|import) +(\w+)/gm)].map(([, name = ""]) => name),
  },
  // An installed copy of the other project would hide a patch to it.
  join: (own, needed) => ({
    ...own,
    env: { ...own.env, PYTHONPATH: joinSearchPaths(own.env.PYTHONPATH, needed.env.PYTHONPATH) },
  }),
  plan,
  files,
  testFiles,
  inlineTests,
  failures,
  packaging,
  ci: ciRules,
  toolchain: {
    homes: { PYENV_ROOT: ".pyenv" },
    versionVariables: ["PYENV_VERSION"],
    certificateVariables: ["REQUESTS_CA_BUNDLE", "PIP_CERT"],
  },
  grammars: [{ name: "python", endings: [".py", ".pyi"], isIndented: true }],
  imports: pythonImports,
  evidence: pythonEvidence,
  // A stub is read by type checkers, which know newer syntax than the installed Python may.
  syntaxToolFor: (path) =>
    path.endsWith(".py")
      ? { name: "Python", command: `"$(command -v python || echo python3)" -c ${shellWord(PARSE)}`, valid: "" }
      : null,
};

async function plan(folder: Folder, root: Folder, job?: CiJob): Promise<ProjectPlan> {
  const project = await readProject(folder);
  const version = await pythonVersion([folder, root], project, job);
  const guessed = requirementsOf(folder, project);
  const wanted = job ? requirementsIn(job, folder, project, guessed) : guessed;
  const installer = installerOf(folder, project, wanted);
  const tools = await toolsOf(folder, root, project);
  const compiles = COMPILES.test(project.metadata) && folder.hasAny("**/*.{c,cc,cpp,cxx,pyx,rs,f90}");
  const ownTest = job && testCommandIn(job, folder);
  // A script may call `python`, which only a virtual environment is sure to have.
  const bare =
    !compiles &&
    (!ownTest || ownTest.startsWith("python3 ")) &&
    tools.packages.length === 0 &&
    (await needsOnlyPytest(folder, project, wanted));
  const test = ownTest ?? (await testCommand(folder, project, bare));
  const venv = createVenv(version);
  const build = compiles ? [REBUILD] : [];
  const installation = [
    // When nothing can be installed, packages that are already there will do, provided that every test loads.
    `{ ${venv} && { ${installer.install}; }; } || { rm -rf "${VENV}"; ${PYTEST} --collect-only -q >/dev/null; }`,
    ...(compiles ? [installAsOfCommit(buildRequirements(project)), FORCE_REBUILDS] : []),
    ...installTools(tools),
    COMPILE_PACKAGES,
  ];
  const ensurePytest = test?.includes(PYTEST) ? [`${HAS_PYTEST} || { ${venv} && ${PIP_INSTALL} pytest; }`] : [];
  const { resolver } = installer;
  return {
    image: `python:${version}`,
    runtime: await pythonRuntime([folder, root], project, version),
    setup: [...(bare ? [] : installation), ...ensurePytest],
    manifests: [...pyprojectsOf(folder, project), ...folder.matching(MANIFESTS), ...wanted.testFiles],
    refresh: build,
    warmUp: [COMPILE_SOURCES],
    build,
    test,
    ...(await sortMembers(folder, project)),
    buildForOthers: [],
    format: tools.format,
    checks: tools.checks,
    env: {
      PATH: `${VENV}/bin:$PATH:${TOOLS}/bin`,
      PYTHONPATH: importRoots(folder, project)
        .map((path) => folder.inSandbox(path))
        .join(":"),
      VIRTUAL_ENV: VENV,
      UV_PROJECT_ENVIRONMENT: VENV,
      // Bytecode is judged fresh by size and whole seconds, so a quick edit of one character could go unseen.
      PYTHONDONTWRITEBYTECODE: "1",
    },
    resolvers:
      resolver.manifests.length > 0
        ? [{ ...resolver, command: `[ -d "${VENV}" ] || ${venv}; ${resolver.command}` }]
        : [],
  };
}

/** pytest finds the tests of a workspace's members by itself, unless `testpaths` keeps it elsewhere. */
async function sortMembers(
  folder: Folder,
  project: PythonProject,
): Promise<Pick<ProjectPlan, "covered" | "uncovered">> {
  const members = pyprojectsOf(folder, project)
    .map((path) => posix.dirname(path))
    .filter((path) => path !== ".");
  const settings = [project.metadata, project.tox, members.length > 0 ? await folder.text("pytest.ini") : ""].join(
    "\n",
  );
  const paths = /^testpaths *= *(\[[^\]]*|.*(\n[ \t].*)*)/m.exec(settings)?.[1]?.match(/[\w.*/-]+/g);
  const searched = paths && new Set(folder.matching(paths.map((path) => posix.join(path, "**"))));
  const isLeftOut = (member: string): boolean =>
    folder
      .within(member)
      .matching(TEST_FILES)
      .some((path) => searched && !searched.has(posix.join(member, path)));
  const leftOut = members.filter(isLeftOut);
  return {
    covered: members.filter((member) => !leftOut.includes(member)),
    uncovered: leftOut.map((member) => ({ folder: member, test: `cd ${shellWord(`./${member}`)} && ${PYTEST}` })),
  };
}

/** Ahead of everything installed, so that the work tree's code is what tests import. */
function importRoots(folder: Folder, project: PythonProject): string[] {
  const packages = new Set([".", ...pyprojectsOf(folder, project).map((path) => posix.dirname(path))]);
  return [...packages].flatMap((path) => {
    const src = folder.within(posix.join(path, "src"));
    return src.hasAny("**/*.py") && !src.has("__init__.py") ? [posix.join(path, "src"), path] : [path];
  });
}

function buildRequirements({ pyproject }: PythonProject): string[] {
  return [...(pyproject["build-system"]?.requires ?? ["setuptools"]), "wheel"].map(shellWord);
}

/** A tool that cannot be had fails on base too, so it is never held against a patch and need not stop the tests. */
function installTools({ packages }: Tools): string[] {
  return packages.map(
    ({ name, specifier }) => `[ -x "${VENV}/bin/${name}" ] || ${installAsOfCommit([shellWord(specifier)])} || true`,
  );
}

async function testCommand(folder: Folder, project: PythonProject, bare: boolean): Promise<string | null> {
  const files = folder.matching(TEST_FILES);
  const configured = folder.hasAny("pytest.ini", "**/conftest.py") || /pytest/.test(project.metadata + project.tox);
  if (files.length === 0) return configured && folder.hasAny("{test,tests,testing}/**/*.py") ? PYTEST : null;
  const listed = await folder.sample(folder.matching(REQUIREMENT_FILES));
  if (configured || listed.some((text) => text.includes("pytest"))) return PYTEST;
  if (folder.has("manage.py")) return "python3 manage.py test";
  const texts = await folder.sample(files);
  const plainUnittest = texts.every((text) => /\bTestCase\b/.test(text) && !/pytest|^(async )?def test/m.test(text));
  // pytest looks for neither test.py nor tests.py.
  const hiddenFromPytest = files.every((path) => /(^|\/)tests?\.py$/.test(path));
  const unittest = plainUnittest && (bare || hiddenFromPytest) ? unittestCommand(folder, files) : null;
  return unittest ?? (hiddenFromPytest ? `${PYTEST} ${files.map((path) => shellWord(`./${path}`)).join(" ")}` : PYTEST);
}

/** Null where unittest's discovery, which enters only packages, would miss a file. */
function unittestCommand(folder: Folder, files: string[]): string | null {
  if (files.some((path) => !posix.basename(path).startsWith("test"))) return null;
  const start = (path: string): string =>
    path !== "." && folder.has(`${path}/__init__.py`) ? start(posix.dirname(path)) : path;
  const [first, ...others] = new Set(files.map((path) => start(posix.dirname(path))));
  if (first === undefined || others.length > 0) return null;
  return `python3 -m unittest discover${first === "." ? "" : ` -s ${shellWord(first)}`}`;
}
