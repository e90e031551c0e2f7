import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { fileCache } from "../../src/adapters/store/file-cache.js";
import { eachPaced } from "../../src/core/pace.js";
import { locate } from "../../src/locate/locate.js";
import { makeFolder, makeRepository } from "../support/git.js";

function makeShop() {
  const shop = makeRepository({ "cart.py": "total", "logo.png": "\0", "mail.py": "send", "pay.py": "refund" });
  const folder = makeFolder();
  const readBlobs = vi.spyOn(shop.repository, "readBlobs");
  async function ask(commit = shop.head, cache = fileCache(folder)) {
    readBlobs.mockClear();
    const issue = { title: "Refund fails", body: "" };
    const files = await locate({ repository: shop.repository, commit, issue, cache, limit: 10 });
    return { files, blobsRead: readBlobs.mock.calls.flatMap(([ids]) => ids).length };
  }
  return { shop, folder, ask };
}

test("a second issue on the same commit reads no file and no history", async () => {
  const { shop, ask } = makeShop();
  const { files, blobsRead } = await ask();
  const history = vi.spyOn(shop.repository, "history");
  expect(blobsRead).toBe(4);
  expect(await ask()).toEqual({ files, blobsRead: 0 });
  expect(history).not.toHaveBeenCalled();
});

test("a new commit costs only its changed files, and ranks as it would with no cache", async () => {
  const { shop, ask } = makeShop();
  const base = shop.head;
  const before = await ask();
  shop.commit({ "cart.py": "refund fails", "mail.py": null, "post.py": "send" });
  const { files } = await ask(shop.head, fileCache(makeFolder()));
  expect(await ask()).toEqual({ files, blobsRead: 1 });
  expect(await ask(base)).toEqual({ files: before.files, blobsRead: 0 });
});

test.each<[string, (entry: Buffer, other: Buffer) => Uint8Array]>([
  ["empty", () => Buffer.alloc(0)],
  ["cut short", (entry) => entry.subarray(0, -5)],
  ["wrong in one bit", (entry) => entry.map((byte, at) => (at === entry.length - 9 ? byte ^ 1 : byte))],
  ["another program's", () => Buffer.from('{"version":0}')],
  ["another key's", (_, other) => other],
])("an entry that is %s is rebuilt", async (_, damage) => {
  const { folder, ask } = makeShop();
  const fresh = await ask();
  const entries = readdirSync(folder).map((name) => ({ name, bytes: readFileSync(join(folder, name)) }));
  for (const [at, { name, bytes }] of entries.entries()) {
    writeFileSync(join(folder, name), damage(bytes, entries.at(at - 1)?.bytes ?? bytes));
  }
  expect(await ask()).toEqual(fresh);
  expect((await ask()).blobsRead).toBe(0);
});

test("long work lets the rest of the service run", async () => {
  let served = false;
  setImmediate(() => {
    served = true;
  });
  const seen: boolean[] = [];
  await eachPaced([1, 2], () => {
    seen.push(served);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
  });
  expect(seen).toEqual([false, true]);
});
