import { expect, test } from "vitest";
import { type Bisection, bisect } from "../../../src/judge/evidence/bisect.js";
import { patchOf } from "../../../src/judge/trees.js";
import { makeRepository, type TestRepository } from "../../support/git.js";
import { CART, EMPTY_CART_TEST } from "../../support/samples.js";
import { MENDED_CART, testbedOf } from "../rig.js";

const FILE = "test/empty.test.js";
const [BROKEN, MENDED] = [{ "src/cart.js": CART["src/cart.js"] }, { "src/cart.js": MENDED_CART }];

async function bisected(project: TestRepository, more: Partial<Bisection> = {}, script?: string) {
  const { testbed } = await testbedOf(project);
  const tree = await testbed.repository.write(testbed.base, new Map([[FILE, Buffer.from(script ?? EMPTY_CART_TEST)]]));
  const reproduction = {
    patch: await patchOf(testbed, tree),
    files: [FILE],
    command: script ? `node ${FILE}` : `node --test ${FILE}`,
    timeoutSeconds: 3600,
    byName: !script,
    failing: script ? [] : [`${FILE}::an empty cart costs nothing`],
    unfinished: [],
    others: [],
    passing: [],
  };
  return bisect(testbed, { reproduction, paths: ["src/cart.js"], seek: "broke", seconds: 600, ...more });
}

test("a bug that came with a merge is traced to its commit on the branch, and later to the commit that mended it", async () => {
  const project = makeRepository({ ...CART, ...MENDED });
  project.git("checkout", "-b", "side");
  const broke = project.commit(BROKEN);
  project.commit({ "side.txt": "" });
  project.git("checkout", "main");
  project.commit({ "main.txt": "" });
  project.git("merge", "--no-edit", "side");
  expect(await bisected(project)).toEqual({ kind: "found", commit: broke });

  const mended = project.commit(MENDED);
  project.commit({ "later.txt": "" });
  expect(await bisected(project, { seek: "mended", paths: [] })).toEqual({ kind: "found", commit: mended });
});

test("a reproduction that never ends is stopped when the time is up", async () => {
  const endless = "setInterval(() => {}, 1000);\n";
  expect(await bisected(makeRepository(CART), { seconds: 3 }, endless)).toEqual({ kind: "out-of-time" });
});

test("a failure counts only where it is the base's, so a commit with another fault is not blamed", async () => {
  const script = 'import { total } from "../src/cart.js";\ntotal([]);\n';
  const project = makeRepository({ ...CART, ...MENDED });
  const broke = project.commit(BROKEN);
  expect(await bisected(project, {}, script)).toEqual({ kind: "found", commit: broke });

  const hidden = makeRepository({ ...CART, ...MENDED });
  hidden.commit({ "src/cart.js": "export const total = () => missing;" });
  hidden.commit(BROKEN);
  expect(await bisected(hidden, {}, script)).toEqual({ kind: "none" });
  expect(await bisected(hidden)).toEqual({ kind: "none" });
});
