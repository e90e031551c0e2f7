import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { commitFiles, runGit } from "../../support/github/work-tree.js";
import { needs } from "../../support/needs.js";
import { CART, CART_ISSUE } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { standIns } from "./rig.js";

const root = join(import.meta.dirname, "../../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const sources = readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" }).filter((file) =>
  file.endsWith(".ts"),
);

test("every package that the code loads is installed with it, and not only in a checkout", () => {
  const loaded = sources.flatMap((file) =>
    [
      ...read(`src/${file}`).matchAll(
        /(?:^(?:import(?! type)[^;]*) from |\bimport\(|url\)\.resolve\()["`](?!node:|[.#])((?:@[^/]+\/)?[^/"`]+)/gm,
      ),
    ].map(([, name]) => name),
  );
  expect(loaded).toContain("playwright-core");
  const { dependencies } = JSON.parse(read("package.json"));
  expect(loaded.filter((name) => !(name in dependencies))).toEqual([]);
});

test("the package and the image hold whatever the code reads from beside it", () => {
  const reads = sources.flatMap((file) =>
    [...read(`src/${file}`).matchAll(/new URL\(\s*["`](\.[^"`$]*)[^)]*import\.meta\.url/g)].map(
      ([, path]) => relative(root, join(root, "src", file, "..", path)).split("/")[0],
    ),
  );
  const beside = [...new Set(reads)].filter((name) => name !== "src" && name !== "dist");
  expect(beside).toContain("prompts");
  expect(JSON.parse(read("package.json")).files).toEqual(expect.arrayContaining(beside));
  expect(read(".dockerignore").split("\n")).toEqual(expect.arrayContaining(beside.map((name) => `!${name}`)));
});

describe.each([
  ["a tarball", "FIX_ME_TEST_TARBALL_BIN"],
  ["a git URL", "FIX_ME_TEST_GIT_BIN"],
])("installed from %s", (_, variable) => {
  needs(`${variable}, which .ci/install/package.sh sets`, `[ -x "$${variable}" ]`);

  test("it takes at most 250 MB", async () => {
    const { stdout } = await promisify(execFile)("du", ["-sm", join(process.env[variable], "../..")]);
    expect(Number.parseInt(stdout, 10)).toBeLessThanOrEqual(250);
  });

  test("fix-me fixes an issue outside the checkout", async () => {
    const { provider } = await standIns();
    const [project, cwd] = [scratchFolder(), scratchFolder()];
    runGit(project, "init");
    commitFiles(project, CART, "Start");
    writeFileSync(join(cwd, "issue.md"), `${CART_ISSUE.title}\n\n${CART_ISSUE.body}\n`);
    const env = {
      ...process.env,
      ...provider.env,
      NODE_PATH: "",
      FIX_ME_SANDBOX: "none",
      FIX_ME_DATA: scratchFolder(),
    };
    const fixMe = (...args: string[]) => promisify(execFile)(process.env[variable], args, { cwd, env });

    const { stdout } = await fixMe("fix", project, "--issue", "issue.md", "--out", "out", "--json");
    expect(JSON.parse(stdout).outcome).toBe("fixed");
    expect(existsSync(join(cwd, "out/run.html"))).toBe(true);
    // These load what a run does not, and so find a dependency that only the checkout has.
    for (const command of ["serve", "worker", "migrate", "setup"])
      await expect(fixMe(command)).rejects.toMatchObject({ code: 2, stderr: expect.stringMatching(/^fix-me: /) });
  });
});
