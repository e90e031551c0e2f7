import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { checkCommands } from "../../../src/core/environment.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { type Fixture, planFor } from "./plan.js";

const ci = (...steps: string[]) => ({
  ".github/workflows/ci.yml": `steps:\n${steps.map((step) => `  - run: ${step}\n`).join("")}`,
});
const python = (more: string) => ({
  "pyproject.toml": `[tool.ruff]\n[tool.mypy]\n${more}`,
  "lib/a.py": "",
  "docs/b.py": "",
});
const hook = (lines: string) => ({ ".pre-commit-config.yaml": `repos:\n- repo: a\n  hooks:\n  - ${lines}` });
const node = (lint: string) => ({ "package.json": { scripts: { lint } }, "lib/a.js": "", ".eslintignore": "" });
const crate = { "Cargo.toml": "", "clippy.toml": "" };
const CHANGED = ["lib/a.py", "docs/b.py", "lib/a.js", "lib/new one.js", "other.js"];

test.each<[Fixture, string[]]>([
  [python(""), ["ruff check --no-fix --force-exclude ./lib/a.py ./docs/b.py", "mypy ."]],
  [{ ...python(""), ...ci("pytest") }, []],
  [
    { ...python(""), ...ci("uv run ruff check --fix lib", "python -m mypy --strict lib") },
    ["ruff check --no-fix --force-exclude ./lib/a.py", "mypy --strict lib"],
  ],
  [python('[tool.hatch.envs.types.scripts]\ncheck = "mypy {args:lib}"'), ["mypy lib"]],
  [python('[tool.tox.env.typing]\ncommands = [["mypy", "lib"]]'), ["mypy lib"]],
  [
    {
      ...python(""),
      "tox.ini": "[testenv:lint]\ndeps =\n  flake8\ncommands = flake8 --max-line-length 99 {posargs:docs}",
    },
    ["flake8 --max-line-length 99 ./docs/b.py"],
  ],
  [
    { ...python(""), ...hook("id: ruff\n    args: [--fix]\n    exclude: ^(docs|site)/") },
    ["ruff check --no-fix --force-exclude ./lib/a.py"],
  ],
  [
    node("eslint --ignore-path .eslintignore lib"),
    ["eslint --ignore-path .eslintignore ./lib/a.js './lib/new one.js'"],
  ],
  [node("eslint --max-warnings 3 lib"), ["eslint --max-warnings 3 lib"]],
  [node("prettier --check '*.js'"), ["prettier --check --ignore-unknown ./other.js"]],
  [{ ...crate, ...ci("cargo test") }, []],
  [{ ...crate, ...ci("cargo clippy --all-features") }, ["cargo clippy --all-features"]],
  [{ "go.mod": "", ...ci("go test ./...") }, []],
  [{ "go.mod": "", ...ci("go vet ./...") }, ["go vet ./..."]],
])("linters run as the repository runs them, on the changed files where they can (%#)", async (fixture, commands) => {
  expect(checkCommands((await planFor({ "other.js": "", ...fixture })).checks, CHANGED)).toEqual(commands);
});

test("a linter of a project in a subfolder runs there, on that project's files", async () => {
  const { checks } = await planFor({ "my app/package.json": { scripts: { lint: "xo" } }, "my app/a.js": "" });
  const [command] = checkCommands(checks, ["my app/a b.js", "c.js"]);
  const script = `mkdir 'my app'; xo() { basename "$PWD"; printf '%s\\n' "$@"; }; ${command}`;
  expect(execFileSync("bash", ["-c", script], { cwd: scratchFolder(), encoding: "utf8" })).toBe("my app\na b.js\n");
});
