import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { npmRegistry } from "../../environment/registries.js";
import { makeRepository } from "../../support/git.js";
import { runFix } from "../../support/run.js";
import { CART, fixesCart, mendCart, nodeTest } from "../../support/samples.js";
import { bash, create, edit, submitPatch, textOf } from "../../support/script.js";

test("the patch holds the fix and its test, and none of what working on it left behind", async () => {
  const leaves = `import { writeFileSync } from "node:fs";\n${nodeTest({
    leaves:
      'writeFileSync("src/helper", Buffer.from([127, 69, 76, 70, 0])); writeFileSync("src/rows.sql", String(Math.random()));',
  })}`;
  const litter =
    "npm test; touch src/cart.js.orig package-lock.json; echo 1 > repro.js; echo 1 > try-it.js; mkdir dist; echo 1 > dist/a.js; head -c 3000000 /dev/zero > src/huge.dat; git init -q src/inner";
  const run = await runFix({
    files: { ...CART, "test/leaves.test.js": leaves },
    script: { patch: [bash(litter), ...fixesCart] },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual(["src/cart.js", "test/empty.test.js"]);
});

test("a new file that looks like scratch stays when the fix needs it", async () => {
  const files = {
    ...CART,
    "src/cart.js":
      'import { existsSync } from "node:fs";\nexport const total = (prices) => prices.reduce((a, b) => a + b, ...(existsSync("start.json") ? [0] : []));\n',
  };
  const run = await runFix({
    files,
    script: {
      patch: [
        create("start.json", "0\n"),
        create("repro.js", "1;\n"),
        create("INSTALL.md", "Run it.\n"),
        submitPatch(),
      ],
    },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual(["INSTALL.md", "start.json", "test/empty.test.js"]);
  expect(run.report).toContain("Left out as scratch or build output: `repro.js`.");
});

test("odd names, line endings, encodings and modes come through git apply byte for byte, also after the model commits", async () => {
  const source = (sum: string) =>
    Buffer.from(
      `// caf\xe9\r\nexport function total(prices) {\n  return prices.reduce((sum, price) => ${sum});\r\n}`,
      "latin1",
    );
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`;
  const run = await runFix({
    files: {
      ...CART,
      "src/cart.js": source("sum + price"),
      "src/数据.js": "export const a = 1;\n",
      "logo.psd": pointer,
      ".gitattributes": "*.psd filter=lfs -text\n",
    },
    script: {
      patch: [
        edit("src/cart.js", "sum + price);\n}", "sum + price, 0);\n}"),
        edit("src/数据.js", "1", "2"),
        create("docs/café notes.md", "Empty carts cost nothing.\n"),
        bash("printf '\\211PNG\\0\\377' > docs/cart.png; chmod +x src/数据.js; git add -A; git commit -qm mine"),
        submitPatch(),
      ],
    },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual([
    "docs/café notes.md",
    "docs/cart.png",
    "src/cart.js",
    "src/数据.js",
    "test/empty.test.js",
  ]);
  expect(run.report).toContain("logo.psd");
  const { dir } = run.repository;
  execFileSync("git", ["apply", "--index", "--whitespace=nowarn"], { cwd: dir, input: run.diff });
  expect(readFileSync(join(dir, "src/cart.js"))).toEqual(source("sum + price, 0"));
  expect(readFileSync(join(dir, "docs/cart.png"))).toEqual(Buffer.from("\x89PNG\0\xff", "latin1"));
  expect(run.report).toContain(`tree ${run.repository.git("write-tree").slice(0, 7)}`);
});

test("the patch is built and formatted as the repository's own are, and must pass the checks that passed before", async () => {
  const environment = {
    build: "mkdir -p lib && cp src/cart.js lib/",
    format: "sed -i 's/ *$//' src/*.js",
    checks: ["! grep -r TODO src", "false"],
  };
  const run = await runFix({
    files: {
      ...CART,
      ".gitignore": "lib/\n",
      "src/other.js": "// untidy  \n",
      "test/built.test.js": nodeTest({ built: "assert.equal(total([1]), 1);" }).replace("src", "lib"),
    },
    config: { environment },
    script: {
      patch: [
        edit("src/cart.js", "sum + price);", "sum + price, 0); // TODO"),
        submitPatch(),
        edit("src/cart.js", "// TODO", "  "),
        submitPatch(),
      ],
    },
  });
  expect(textOf(run.requestsOf("patch")[2])).toContain("`! grep -r TODO src` passed before and now fails");
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual(["src/cart.js", "test/empty.test.js"]);
  expect(run.diff.toString()).toContain("sum + price, 0);\n");
  expect(run.report).toContain("| Existing tests | ✅ 3 pass | ✅ 3 pass |");
  expect(run.report).toContain("| `false` | ❌ fails | ❌ fails |");
});

test("the title follows the repository's convention, a changeset is added, and its guidance reaches both agents", async () => {
  const guidance = {
    "AGENTS.md": "Prices are cents.",
    "CLAUDE.md": "Be brief.",
    ".openhands/microagents/repo.md": "No classes.",
  };
  const repository = makeRepository({ ...CART, ...guidance });
  repository.commit({ ".changeset/config.json": "{}" }, "chore: use changesets");
  repository.commit({ "README.md": "A cart.\n" }, "docs: describe the cart");
  const run = await runFix({
    repository,
    script: { patch: [mendCart, submitPatch("Start at zero.", { title: "Total an empty cart." })] },
  });
  expect(run.report).toMatch(/^# fix: total an empty cart\n/);
  expect(run.diff.toString()).toMatch(/\.changeset\/fix-me-\w+\.md[\s\S]*\+"cart": patch/);
  for (const request of [run.requests[0], run.requestsOf("patch")[0]]) {
    for (const text of Object.values(guidance)) expect(textOf(request)).toContain(text);
  }
});

test("a fix that needs a new dependency gets it installed and locked by the app", async () => {
  const { address } = await npmRegistry();
  const lock = JSON.stringify({ name: "cart", lockfileVersion: 3, packages: { "": { name: "cart" } } });
  const uses = edit("src/cart.js", "export function", 'import "left";\nexport function');
  const run = await runFix({
    files: { ...CART, "package-lock.json": lock },
    env: { npm_config_registry: address },
    script: { patch: [edit("package.json", '"type"', '"dependencies":{"left":"1"},"type"'), uses, ...fixesCart] },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual(["package-lock.json", "package.json", "src/cart.js", "test/empty.test.js"]);
});

test("a link that leads out of the repository is refused", async () => {
  const run = await runFix({
    script: { patch: [mendCart, bash("ln -s ../../../etc/hostname src/name"), submitPatch()] },
  });
  expect(run.outcome).toBe("not_fixed");
  expect(run.report).toContain("leads out of the repository");
});
