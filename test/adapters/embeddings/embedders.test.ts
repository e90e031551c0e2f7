import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { embeddedPairs } from "../../../bench/search/pairs.js";
import { searchAids } from "../../../src/app/search-aids.js";
import { searchSchema } from "../../../src/core/config/search.js";
import { Tabu } from "../../../src/search/tabu.js";
import { needs } from "../../support/needs.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { serve, servedAids, unrelatedVectors } from "./embeddings-server.js";

const { signal } = new AbortController();
const embedWith = (env: Record<string, string>, dataDir = scratchFolder(), texts = ["Sort the rows."]) =>
  searchAids({ env, dataDir }).embedder.embed({ path: "", texts }, signal);

test("a served model's vectors come back in the order of the texts", async () => {
  const { aids, requests } = await servedAids((input) => ({ data: unrelatedVectors(input).data.reverse() }));
  const answer = await aids.embedder.embed({ path: "", texts: ["a", "b"] }, signal);
  const vectors = unrelatedVectors(["a", "b"]).data.map(({ embedding }) => Float32Array.from(embedding));
  expect(answer).toEqual({ kind: "embeddings", vectors, usage: null });
  expect(requests[0]?.model).toBe("text-embedding-3-small");
});

test.each([
  [503, "transient"],
  [402, "blocked"],
  [404, "final"],
])("a served model's %i is %s, and costs nothing", async (status, cause) => {
  const { aids } = await servedAids(() => status);
  expect(await aids.embedder.embed({ path: "", texts: ["a"] }, signal)).toMatchObject({ cause, maybeBilled: false });
});

test("an operator whose hub or folder lacks the model is told what to set", async () => {
  const HF_ENDPOINT = await serve((_, response) => response.writeHead(404).end());
  expect(await embedWith({ HF_ENDPOINT })).toMatchObject({ message: expect.stringMatching(/downloaded.*HF_ENDPOINT/) });
  expect(await embedWith({ FIX_ME_EMBEDDING_DIR: scratchFolder() })).toMatchObject({
    message: expect.stringContaining("no readable tokenizer.json"),
  });
});

describe("all-MiniLM-L6-v2", () => {
  needs("the model at FIX_ME_TEST_EMBEDDING_DIR", '[ -s "$FIX_ME_TEST_EMBEDDING_DIR/tokenizer.json" ]');
  const folder = process.env.FIX_ME_TEST_EMBEDDING_DIR ?? "";

  test("makes most held-out paraphrases tabu, and next to no different strategies", async () => {
    const { embedder } = searchAids({ env: { FIX_ME_EMBEDDING_DIR: folder }, dataDir: "unused" });
    const pairs = await embeddedPairs("held_out", embedder);
    const shareTabu = (wanted: boolean) => {
      const some = pairs.filter(({ same }) => same === wanted);
      return some.filter(({ a, b }) => new Tabu(searchSchema.parse({}), [a]).forbids(b)).length / some.length;
    };
    expect(shareTabu(true)).toBeGreaterThan(0.65);
    expect(shareTabu(false)).toBeLessThan(0.02);
  });

  test("is downloaded until it loads, and then never again", async () => {
    let hub: "proxy page" | "up" | "down" = "proxy page";
    const HF_ENDPOINT = await serve(({ url = "" }, response) => {
      if (hub === "down") return response.writeHead(503).end();
      const name = url.replace("/Xenova/all-MiniLM-L6-v2/resolve/main/", "");
      return response.end(hub === "up" ? readFileSync(join(folder, name)) : "<html>Sign in</html>");
    });
    const dataDir = scratchFolder();
    const embed = () => embedWith({ HF_ENDPOINT }, dataDir, ["far more words than it can read ".repeat(100)]);
    expect((await embed()).kind).toBe("failure");
    hub = "up";
    const first = await embed();
    expect(first).toMatchObject({ vectors: [{ length: 384 }] });
    hub = "down";
    expect(await embed()).toEqual(first);
  });
});
