import { expect, test } from "vitest";
import { protection } from "../../../../src/agents/prepare/protected.js";
import { resolveConfig } from "../../../../src/core/config/file.js";
import { protectingWorkflows } from "../../../../src/jobs/worker/guard/workflow-files.js";
import { installed, signal } from "../../../adapters/github/rig.js";

const WORKFLOW = `\ufeffon: push\r
jobs:\r
  test:\r
    steps:\r
      - uses: actions/checkout@v4\r
      - uses: ./\r
      - { uses: "./tools/set up (new)/" }\r
      - uses: ./checked-out/tools/lint\r
      - uses: Acme/Shop/tools/publish@trunk\r
      - uses: ./tools/not-yet\r
      # - uses: ./tools/retired\r
`;

test("what workflows load is protected with them, through every composite action", async () => {
  const { forge, repo } = await installed();
  repo.push("trunk", {
    ".github/workflows/ci.yaml": WORKFLOW,
    ".github/workflows/broken.yml": "jobs: [",
    "action.yml": "runs: { using: node20, main: cart.js }\n",
    "tools/set up (new)/action.yml": "runs:\n  steps:\n    - uses: ./ci/inner\n",
    "ci/inner/action.yaml": "runs:\n  steps:\n    - uses: ./tools/set up (new)\n",
    "tools/lint/action.yml": "",
  });
  const checkout = await forge.checkout(null, signal);
  const loaded = [
    ".github/actions/unused/action.yml",
    "action.yml",
    "tools/set up (new)/run.sh",
    "ci/inner/index.js",
    "tools/lint/lib/main.js",
    "tools/publish/action.yml",
    "tools/not-yet/action.yml",
  ];
  const others = ["cart.js", "tools/retired/action.yml", "tools/linter.js", "ci/notes.md"];
  async function protectedBy(...layers: Parameters<typeof resolveConfig>) {
    const config = await protectingWorkflows(resolveConfig(...layers), checkout);
    return [...loaded, ...others].filter((path) => protection(config, [path]));
  }

  expect(await protectedBy()).toEqual(loaded);
  expect(await protectedBy({ pull_request: { protected_paths: [] } })).toEqual([]);
});
