import { describe, expect, test } from "vitest";
import { isConfinedTo } from "../../src/core/environment.js";
import { inCleanRoom } from "../../src/judge/clean-room.js";
import { asFiles } from "../environment/detect/plan.js";
import { prepare, signal } from "../environment/rig.js";
import { makeRepository } from "../support/git.js";
import { needsSandbox, testSandboxes } from "../support/sandboxes.js";

const BUILD = "mkdir -p dist; rm -f dist/*; cp *.js dist; cat /proc/sys/kernel/random/uuid >dist/stamp";
const member = (name: string, source = "") => ({
  [`packages/${name}/package.json`]: {
    name,
    version: "1.0.0",
    main: "dist/index.js",
    scripts: { build: BUILD, lint: "true" },
  },
  [`packages/${name}/index.js`]: source,
  [`packages/${name}/old.js`]: "",
});

describe("a workspace in bubblewrap", () => {
  needsSandbox("bubblewrap");

  test("builds a tree once, and builds and checks only the members that a patch can affect", async () => {
    const project = makeRepository(
      asFiles({
        "package.json": {
          workspaces: ["packages/*"],
          scripts: { test: "node --test", lint: "npm run lint --workspaces" },
          dependencies: { money: "*", cart: "*", mail: "*" },
        },
        ".gitignore": "dist\nnode_modules",
        ...member("money"),
        // It does not declare what it uses.
        ...member("cart", 'require("money");'),
        ...member("mail"),
      }),
    );
    const base = project.head;
    const environment = await prepare(testSandboxes("bubblewrap"), project);
    const diff = await project.repository.diff(base, project.commit({ "packages/money/old.js": null }));
    const look = async (sandbox: Awaited<ReturnType<typeof environment.open>>) => {
      const script = "cat packages/{money,cart,mail}/dist/stamp; echo packages/money/dist/*.js";
      const [money, cart, mail, files] = (await sandbox.run(script, { timeoutSeconds: 60 })).output.split("\n");
      return { money, cart, mail, files };
    };

    const before = await look(await environment.open(signal));
    const patched = () => inCleanRoom({ environment, signal }, Buffer.from(diff).toString("base64"), look);
    const [one, two] = await Promise.all([patched(), patched()]);
    expect(two).toEqual(one);
    expect(one).toMatchObject({ mail: before.mail, files: "packages/money/dist/index.js" });
    expect(one.money).not.toBe(before.money);
    expect(one.cart).not.toBe(before.cart);

    const checked = (path: string) =>
      environment.checks
        .filter(({ unaffectedBy }) => !isConfinedTo(unaffectedBy, [path]))
        .map(({ command }) => /packages\/(\w+)/.exec(command)?.[1]);
    expect(checked("packages/money/old.js")).toEqual(["cart", "money"]);
    expect(checked("package.json")).toEqual(["cart", "mail", "money"]);
  });
});
