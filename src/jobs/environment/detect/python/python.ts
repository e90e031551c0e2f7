import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";

export const python: Ecosystem = {
  name: "Python",
  markers: ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
  sources: ["**/*.py"],
  looseTests: ["**/test_*.py", "**/*_test.py"],
  plan,
};

async function plan(folder: Folder): Promise<ProjectPlan> {
  const manifests = folder.matching(["pyproject.toml", "setup.{py,cfg}", "requirements*.txt"]);
  const wanted = folder.matching(["requirements.txt"]).map((path) => `-r ${path}`);
  if (folder.has("setup.py") || /^dependencies = \[\s*"/m.test(await folder.text("pyproject.toml")))
    wanted.push("-e .");
  const venv = 'python3 -m venv "$HOME/.venv"';
  return {
    ...NOTHING_TO_RUN,
    image: "python:3.12",
    setup:
      wanted.length > 0
        ? [venv, `python3 -m pip install pytest ${wanted.join(" ")}`]
        : [`python3 -c 'import pytest' || { ${venv} && "$HOME/.venv/bin/pip" install pytest; }`],
    manifests,
    test: "python3 -m pytest",
    env: { PATH: "$HOME/.venv/bin:$PATH", PYTHONPATH: `${folder.inSandbox("src")}:${folder.inSandbox(".")}` },
  };
}
