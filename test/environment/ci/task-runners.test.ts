import { describe, expect, test } from "vitest";
import { needs } from "../../support/needs.js";
import { HAS_WHEELS, wheelIndex } from "../registries.js";
import { job, recipesFor, workflow } from "./rig.js";

const PROJECT = '[project]\nname = "shop"\nversion = "1"\n';
const FILES = { "pyproject.toml": PROJECT, "shop.py": "", "runtests.py": "", "tests/test_a.py": "" };

const TOX = `[tox]
envlist = lint, py{311,312}-django{42,51}
[testenv]
runner = uv-venv-runner
deps =
    django42: Django<5
    django51: Django>=5.1
    !lint: freezegun
setenv = SHOP_MODE = test
commands = coverage run runtests.py --fast {posargs}
`;
const NOX = `import nox
@nox.session
def tests(session):
    session.install("Django>=5.1", *["freezegun"])
    session.run("python", "runtests.py", "--fast", env={"SHOP_MODE": "test"})
`;
const HATCH = `${PROJECT}
[tool.hatch.envs.default]
dependencies = ["Django>=5.1"]
[tool.hatch.envs.test]
extra-dependencies = ["freezegun"]
env-vars = { SHOP_MODE = "test" }
[tool.hatch.envs.test.scripts]
_run = "python runtests.py"
test = "_run --fast {args}"
`;

describe("the real tool says what its task installs and runs", () => {
  needs("the packages of .ci/install/wheels.sh", HAS_WHEELS);

  test.each([
    ["tox", { "tox.ini": TOX }],
    ["nox -s tests", { "noxfile.py": NOX }],
    ["hatch run test:test", { "pyproject.toml": HATCH }],
  ])("%s", async (command, files) => {
    const [own] = await recipesFor({ ...FILES, ...files, ...workflow({ test: job([command]) }) }, await wheelIndex());
    expect(own).toMatchObject({ test: "python3 runtests.py --fast", testVariables: [["SHOP_MODE", "test"]] });
    expect(own.setup.install.join()).toMatch(/Django>=5\.1'? freezegun/);
    expect(own.setup.install.join()).not.toContain("Django<5");
  });

  test("tox's environment with an optional package is taken over the one without it", async () => {
    const tox = "[tox]\nenvlist = py312-{crypto,plain}\n[testenv]\nextras =\n  crypto: crypto\ncommands = pytest\n";
    const files = {
      ...FILES,
      "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ncrypto = ["cryptography"]\n`,
      "tox.ini": tox,
      ...workflow({ test: job(["tox"]) }),
    };
    const [own] = await recipesFor(files, await wheelIndex());
    expect(own.setup.install.join()).toContain("[crypto]");
  });

  test("tox answers for a Python that the machine lacks", async () => {
    const tox =
      "[tox]\nenvlist = py34\n[testenv]\ncommands =\n  {envpython} -b runtests.py\n  {env_bin_dir}/pytest -q\n";
    const [own] = await recipesFor(
      { ...FILES, "tox.ini": tox, ...workflow({ test: job(["tox"]) }) },
      await wheelIndex(),
    );
    expect(own.test).toMatch(/python3 -b runtests\.py.*python3 -m pytest -q/);
  });

  test("and one that cannot answer leaves the guess", async () => {
    const files = { ...FILES, "noxfile.py": "raise SystemExit(1)", ...workflow({ test: job(["nox -s tests"]) }) };
    expect(await recipesFor(files, await wheelIndex())).toMatchObject([{ source: null }]);
  });
});
