import { expect, test } from "vitest";
import { npmRegistry } from "../../environment/registries.js";
import { needs } from "../../support/needs.js";
import { runFix } from "../../support/run.js";
import { CART, fixesCart } from "../../support/samples.js";
import { bash } from "../../support/script.js";

needs("pnpm (.ci/install/pnpm.sh)", '[ -x "$FIX_ME_TEST_PNPM_DIR/bin/pnpm" ]');

test("a repository with only pnpm-lock.yaml is installed with pnpm, and its patch gains no second lockfile", async () => {
  const { address } = await npmRegistry();
  const run = await runFix({
    files: {
      ...CART,
      ".gitignore": "node_modules\n",
      ".npmrc": `registry=${address}\nupdate-notifier=false\n`,
      "package.json": JSON.stringify({ ...JSON.parse(CART["package.json"]), dependencies: { left: "1" } }),
      "pnpm-lock.yaml": "lockfileVersion: '9.0'\n\nimporters:\n\n  .: {}\n",
      "src/cart.js": `import "left";\n${CART["src/cart.js"]}`,
    },
    env: { npm_config_registry: address, PATH: `${process.env.FIX_ME_TEST_PNPM_DIR}/bin:${process.env.PATH}` },
    script: { patch: [bash("readlink node_modules/left; echo {} > package-lock.json"), ...fixesCart] },
  });
  expect(run.requestsOf("patch")[1].messages.at(-1)?.text).toContain(".pnpm/left@1.0.0");
  expect(run).toMatchObject({ outcome: "fixed", changed: ["src/cart.js", "test/empty.test.js"] });
});
