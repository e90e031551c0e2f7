import { readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileCache } from "../../src/adapters/store/file-cache.js";
import { makeFolder } from "../support/git.js";

const bytes = (length: number, fill = 1) => Buffer.alloc(length, fill);

test("any key can be stored, and is read back after a restart", async () => {
  const parent = makeFolder();
  const folder = join(parent, "not", "made");
  const keys = ["", "a", "A", "../../outside", "/", "nul\0", "鍵", "k".repeat(10_000)];
  for (const [index, key] of keys.entries()) await fileCache(folder).put(key, bytes(index, index));
  for (const [index, key] of keys.entries()) expect(await fileCache(folder).get(key)).toEqual(bytes(index, index));
  expect(await fileCache(folder).get("never stored")).toBeNull();
  expect(readdirSync(parent)).toEqual(["not"]);
});

test("a reader sees one writer's whole value while several write the same key", async () => {
  const folder = makeFolder();
  const size = 2 ** 21;
  await fileCache(folder).put("key", bytes(size, 0));
  const seen = await Promise.all(
    [1, 2, 3, 4, 5, 6].map(async (fill) => {
      await fileCache(folder).put("key", bytes(size, fill));
      return fileCache(folder).get("key");
    }),
  );
  for (const value of seen) expect(value && bytes(size, value[0]).equals(value)).toBe(true);
  expect(readdirSync(folder)).toHaveLength(1);
});

test("a folder that cannot be written only makes every look-up miss", async () => {
  const file = join(makeFolder(), "file");
  writeFileSync(file, "");
  const cache = fileCache(join(file, "cache"));
  await cache.put("key", bytes(1));
  expect(await cache.get("key")).toBeNull();
});

test("a full cache drops what has gone unused longest, and leaves other people's files", async () => {
  const folder = makeFolder();
  const cache = fileCache(folder, 250);
  writeFileSync(join(folder, "notes.txt"), bytes(1000));
  await cache.put("used", bytes(100));
  await cache.put("unused", bytes(100));
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 1000, 1000);
  await cache.get("used");
  await cache.put("new", bytes(100));
  expect(await cache.get("unused")).toBeNull();
  expect(await cache.get("used")).not.toBeNull();
  expect(await cache.get("new")).not.toBeNull();
  expect(statSync(join(folder, "notes.txt")).size).toBe(1000);
});

test("a value larger than the whole cache evicts nothing but its own older value", async () => {
  const cache = fileCache(makeFolder(), 250);
  await cache.put("small", bytes(100));
  await cache.put("grown", bytes(100));
  await cache.put("grown", bytes(300));
  expect(await cache.get("grown")).toBeNull();
  expect(await cache.get("small")).not.toBeNull();
});
