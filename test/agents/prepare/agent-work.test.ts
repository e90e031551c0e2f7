import { expect, onTestFinished, test } from "vitest";
import { captureWork, openForWork } from "../../../src/agents/prepare/agent-work.js";
import { treeOf } from "../../../src/judge/trees.js";
import { makeRepository } from "../../support/git.js";
import { testbedOf } from "./testbed.js";

const baselines = { hasSuite: async () => true, leftoversWith: async () => new Set<string>() };

test("whatever an agent changed is either taken, or named with the reason", async () => {
  const library = makeRepository({ "a.js": "", "b.js": "" });
  const project = makeRepository({
    ".gitignore": "*.local\nnode_modules/\ndist/\n",
    ".gitmodules": '[submodule "vendor"]\n\tpath = vendor\n\turl = ../vendor.git\n',
    "src/cart.js": "",
    "coverage/report.py": "",
  });
  project.git("update-index", "--add", "--cacheinfo", `160000,${library.head},vendor`);
  project.git("commit", "-m", "Add a submodule");
  const testbed = await testbedOf(project, {
    settings: { setup: ["mkdir -p node_modules/left; touch node_modules/left/{a,b}.js"] },
    submodule: async () => library.repository,
  });
  const sandbox = await openForWork(testbed, "");
  onTestFinished(() => sandbox.close());
  const work = `echo 'read("page.tmp")' | tee src/{cart.js,cart.js.orig,page.tmp,a.local,b.local} coverage/html.py vendor/a.js node_modules/left/a.js
    rm vendor/b.js; head -c 3000000 /dev/zero > src/huge.dat; git init -q src/inner; touch src/inner/{a,b}.js
    mkdir dist src/__pycache__; touch dist/{a,b,c,d}.js src/__pycache__/a.pyc`;
  await sandbox.run(work, { timeoutSeconds: 100 });

  const captured = await captureWork(testbed, sandbox, { meant: ["src/b.local"], baselines, reproduction: null });

  const changes = await testbed.repository.changes(testbed.base, await treeOf(testbed, captured.patch));
  expect(changes.map(({ path }) => path)).toEqual(["coverage/html.py", "src/b.local", "src/cart.js", "src/page.tmp"]);
  expect(captured.leftOut.map(({ path, why }) => `${path} ${why}`).sort()).toEqual([
    "dist/ scratch",
    "node_modules/left/a.js installed",
    "src/a.local ignored",
    "src/cart.js.orig scratch",
    "src/huge.dat too-large",
    "src/inner/ nested",
    "vendor/a.js submodule",
    "vendor/b.js submodule",
  ]);
});

test.each([
  ["a detected formatter leaves a file that was never in its format", "kept.js loose.js", "a\nb\n|a  \nb  \n|"],
  ["and the new files beside it", "loose.js new.js", "a\n|a  \nb  \n|b  \n"],
  ["but formats new files beside those that were", "kept.js new.js", "a\nb\n|a  \n|b\n"],
  ["whatever is so in another folder", "../types/loose.js new.js", "a\n|a  \n|b\n"],
])("%s", async (_, edited, expected) => {
  const testbed = await testbedOf(
    makeRepository({ "src/kept.js": "a\n", "src/loose.js": "a  \n", "types/loose.js": "a  \n" }),
  );
  const format = [{ command: "sed -i 's/ *$//' {files}", files: ["**"], isDetected: true }];
  const context = { ...testbed, environment: { ...testbed.environment, format } };
  const sandbox = await openForWork(context, "");
  onTestFinished(() => sandbox.close());
  await sandbox.run(`cd src; echo 'b  ' | tee -a ${edited}`, { timeoutSeconds: 100 });

  const { patch } = await captureWork(context, sandbox, { meant: ["src/new.js"], baselines, reproduction: null });

  const tree = await treeOf(context, patch);
  const files = await Promise.all(
    ["kept", "loose", "new"].map((name) => context.repository.readFile(tree, `src/${name}.js`)),
  );
  expect(files.map((content) => Buffer.from(content ?? "").toString()).join("|")).toBe(expected);
});
