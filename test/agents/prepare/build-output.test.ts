import { expect, test } from "vitest";
import { withBuildOutput } from "../../../src/agents/prepare/build-output.js";
import { textOf } from "../../../src/core/text.js";
import { makeRepository } from "../../support/git.js";
import { testbedOf } from "./testbed.js";

const BUILD = `rm -r dist; cp -r src dist; cat src/* > dist/all.js
  stamp="built at $(node -p 'crypto.randomUUID()')"
  echo "$stamp" > dist/stamp.js; echo "$stamp $(cat src/cart.js)" > dist/cart.min.js; echo 2 > test/a.test.js`;

test("the output that a patch changes joins it, and drift does not", async () => {
  const project = makeRepository({
    ...Object.fromEntries(
      ["src", "dist"].flatMap((folder) => ["cart", "gone"].map((name) => [`${folder}/${name}.js`, "old"])),
    ),
    "src/stale.js": "new",
    "dist/stale.js": "never rebuilt",
    "dist/stamp.js": "built at first",
    "dist/cart.min.js": "built at first old",
    "test/a.test.js": "1",
  });
  project.commit({ ".gitignore": "dist/\n" });
  const testbed = await testbedOf(project, { settings: { build: [BUILD] } });
  const { repository, environment } = testbed;
  const proposed = project.commit({ "src/cart.js": "mended", "src/tax.js": "added", "src/gone.js": null });

  const { tree, drift } = await withBuildOutput(testbed, proposed, [{ before: environment, after: environment }], []);

  const joined = (await repository.changes(proposed, tree)).map(({ status, path }) => `${status} ${path}`);
  expect(joined).toEqual([
    "modified dist/cart.js",
    "modified dist/cart.min.js",
    "deleted dist/gone.js",
    "added dist/tax.js",
  ]);
  expect(textOf(await repository.readFile(tree, "dist/cart.js"))).toBe("mended");
  expect(drift).toEqual(expect.arrayContaining(["dist/stale.js", "dist/stamp.js"]));
});
