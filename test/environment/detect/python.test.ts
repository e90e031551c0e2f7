import { describe, expect, test } from "vitest";
import { type Fixture, planFor } from "./plan.js";

const PROJECT = '[project]\nname = "lib"\nversion = "1"\ndependencies = ["attrs"]\n';
const python = (files: Fixture) => planFor({ "lib.py": "", "tests/test_lib.py": "def test_a(): pass", ...files });

test.each([
  [{ ".python-version": "3.10.4\n", "pyproject.toml": `${PROJECT}requires-python = ">=3.8"` }, "python:3.10.4"],
  [{ ".tool-versions": "python 3.11.9" }, "python:3.11.9"],
  [{ "pyproject.toml": `${PROJECT}requires-python = ">=3.13"` }, "python:3.13"],
  [{ "pyproject.toml": `${PROJECT}requires-python = ">=3.9, <3.11"` }, "python:3.10"],
  [{ "pyproject.toml": `${PROJECT}requires-python = "~=3.9.2"` }, "python:3.9"],
  [{ "pyproject.toml": `${PROJECT}requires-python = ">=3.7"` }, "python:3.10"],
  [{ "pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.11"' }, "python:3.11"],
  [{ "setup.py": "setup(classifiers=['Programming Language :: Python :: 3.5'])" }, "python:3.8"],
  [{ "requirements.txt": "attrs" }, "python:3.12"],
])("%j gives %s", async (files, image) => {
  expect((await python(files)).image).toBe(image);
});

describe("test dependencies come from where the project declares them", () => {
  test.each([
    [
      { "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ntest = ["a"]\ndev = ["b"]` },
      "-e '.[test]' pytest",
    ],
    [
      { "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ndev = ["b"]\ndocs = ["c"]` },
      "-e '.[dev]' pytest",
    ],
    [
      { "pyproject.toml": `${PROJECT}[dependency-groups]\ntests = ["a>=1", { include-group = "more" }]\nmore = ["b"]` },
      "-e . 'a>=1' b pytest",
    ],
    [{ "setup.py": "setup(extras_require={'testing': ['a']})" }, "-e '.[testing]' pytest"],
    [
      {
        "setup.py": "",
        "setup.cfg": "[metadata]\r\n[options.extras_require]\r\ntests =\r\n  a\r\n",
        "pyproject.toml": "[build-system]",
      },
      "-e '.[tests]' pytest",
    ],
    [
      {
        "requirements.txt": "a",
        "requirements-dev.txt": "b",
        "requirements/test.txt": "c",
        "docs/requirements.txt": "d",
      },
      " --requirement=requirements.txt --requirement=requirements/test.txt pytest",
    ],
    [
      {
        "tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/ci.txt\n# no\n  mock<5  # old\n  py27: six\ncommands = x\n",
        "ci.txt": "a",
      },
      " --requirement=ci.txt 'mock<5' pytest",
    ],
  ])("%j", async (files, wanted) => {
    expect((await python(files)).setup[0]).toContain(`${wanted}; }`);
  });
});

test("an application that cannot be built still gets its dependencies", async () => {
  const plan = await python({ "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ntest = ["mock"]` });
  expect(plan.setup[0]).toMatch(/-e '\.\[test\]' pytest \|\| .* attrs mock pytest;/);
});

test("a uv workspace is synced from its lockfile, and every member is imported from the work tree", async () => {
  const plan = await python({
    "pyproject.toml": `${PROJECT}[tool.uv.workspace]\nmembers = ["libs/*"]\n[dependency-groups]\ntest = ["pytest"]`,
    "libs/a/pyproject.toml": PROJECT,
    "libs/a/src/a/__init__.py": "",
    "uv.lock": "",
  });
  expect(plan.setup[0]).toMatch(/uv sync .*--all-packages .*--group=test --frozen/);
  expect(plan.env.PYTHONPATH?.split(":").sort()).toEqual(["$ROOT", "$ROOT/libs/a", "$ROOT/libs/a/src"]);
  expect(plan.resolvers).toMatchObject([{ lockfiles: ["uv.lock"], command: expect.stringContaining("--no-build") }]);
});

test("a Poetry project is installed with Poetry, its test group included", async () => {
  const pyproject = '[tool.poetry.group.test]\noptional = true\ndependencies = { pytest = "*" }';
  const plan = await python({ "pyproject.toml": pyproject, "poetry.lock": "" });
  expect(plan.setup[0]).toContain("poetry --no-interaction install --with=test");
  expect(plan.manifests).toEqual(["pyproject.toml", "poetry.lock"]);
});

test("a compiled extension is rebuilt for each commit and each patch", async () => {
  const plan = await python({ "setup.py": "setup(ext_modules=[fast])", "fast.c": "" });
  expect(plan.build).toEqual([expect.stringContaining("--no-index --no-deps --no-build-isolation --use-pep517 -e .")]);
  expect(plan.refresh).toEqual(plan.build);
});

test("the formatter is the one that the repository runs, at the version that it pins", async () => {
  const hooks = "repos:\n  - repo: https://github.com/psf/black\n    rev: 23.3.0\n    hooks:\n      - id: black\n";
  const plan = await python({
    "pyproject.toml": `${PROJECT}[tool.ruff]\n[tool.mypy]`,
    ".pre-commit-config.yaml": hooks,
  });
  expect(plan.format.map(({ command }) => command)).toEqual(["black --quiet {files}"]);
  expect(plan.setup.join("\n")).toContain("'black==23.3.0'");
});

test("a Django site without pytest is tested through manage.py", async () => {
  const plan = await planFor({ "requirements.txt": "django", "manage.py": "", "shop/tests.py": "" });
  expect(plan.test).toBe("python3 manage.py test");
});
