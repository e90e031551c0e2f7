import { parse as parseToml } from "smol-toml";
import type { FileKinds, TestFileRules } from "../knowledge.js";
import { valueAt } from "../manifest-text.js";
import { changesPart, lines, type Parts } from "../text-parts.js";

export const files: FileKinds = {
  manifests: ["pyproject.toml", "setup.py", "setup.cfg"],
  settings: ["{*requirements,constraints}*.{txt,in}", "Pipfile", "MANIFEST.in", "manage.py"],
  lockfiles: ["uv.lock", "poetry.lock"],
  caches: [
    "**/{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.hypothesis,.tox,*.egg-info}/**",
    "**/{*.pyc,*.pyo,.coverage,.coverage.*}",
  ],
  installed: ["**/{.venv,site-packages}/**", "venv/**"],
  byproducts: ["htmlcov/**"],
  foundByName: ["*.{pyi,typed}", "{conftest,__init__,__main__}.py"],
};

/** Installed runners, and what Python would import in place of a runner or of its assertions. */
const SHADOW =
  /^(src\/)?(_?pytest|py|pluggy|unittest|doctest|mypy)(\.py|\/(__init__|__main__)\.py)$|(^|\/)[^/]+\.(dist|egg)-info\/entry_points\.txt$/;
const GOVERNING: Parts = [
  [/(^|\/)pyproject\.toml$/, pyprojectPart],
  [/(^|\/)(setup\.cfg|tox\.ini)$/, (text) => iniSections(text, /^\[(tool:pytest|pytest|tox|testenv.*|mypy.*)\]/)],
];

export const testFiles: TestFileRules = {
  names: /^(test_.*|.*_tests?|tests|conftest)\.py$/,
  // Libraries such as Django ship a package called `test`.
  isSourceFolder: (path, _, atTop) => path.endsWith(".py") && !atTop,
  isRunnable: (path) => /(^|\/)unittest_[^/]*\.py$/.test(path),
  settings:
    /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|(site|user)customize\.py|noxfile\.py|[^/]*\.pth|\.?mypy\.ini|pyrightconfig\.json)$/,
  changesSettings: (path, before, after) =>
    (before === null && SHADOW.test(path)) || changesPart(GOVERNING, path, before, after),
};

function pyprojectPart(text: string): unknown {
  const manifest = parseToml(text);
  const tools = ["pytest", "tox", "mypy", "pyright", "poe"].map((tool) => valueAt(manifest, "tool", tool));
  return [tools, valueAt(manifest, "tool", "hatch", "envs"), valueAt(manifest, "project", "entry-points", "pytest11")];
}

function iniSections(text: string, header: RegExp): string[] {
  return text
    .split(/^(?=\[)/m)
    .filter((section) => header.test(section))
    .flatMap((section) => lines(section, /^\s*[^\s#;]/));
}
