import { appendFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadProjector } from "../../../src/adapters/soft-token/projector.js";
import { ExplainedError } from "../../../src/core/errors.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { fileOf, identity, layers, safetensors, type Tensors } from "./rig.js";

const WEIGHT = "projector.projector.0.weight";
const changed = (tensors: Tensors) => fileOf({ ...identity(2), ...tensors });

test("a vector goes through a linear layer, the exact GELU and a second linear layer", async () => {
  const { project } = await loadProjector(fileOf(layers(2, (row, column) => Number(column >= row), [1, 10])));
  // [-2, 1] becomes [0, 2], and GELU(2) is 1.954500, where the tanh form gives 1.954598.
  expect([...project(Float32Array.of(-2, 1))]).toEqual([expect.closeTo(11.9545, 5), expect.closeTo(11.9545, 5)]);
});

test("the projector is found at the end of a 5 GiB shard", async () => {
  const gap = 5 * 2 ** 30;
  const [header, data] = safetensors(identity(3), gap);
  const path = fileOf(header);
  // The gap is a hole, which takes no room on disk.
  truncateSync(path, header.length + gap);
  appendFileSync(path, data);
  expect([...(await loadProjector(path)).project(Float32Array.of(1, -2, 3))]).toEqual([1, -2, 3]);
});

test.each([
  ["a missing file", () => join(scratchFolder(), "none"), "cannot be read (ENOENT)"],
  ["the checkpoint's folder", scratchFolder, "cannot be read (EISDIR)"],
  ["a Git LFS pointer", () => fileOf(Buffer.from("version 1\noid sha256:0")), "is not in the safetensors format"],
  ["a header that is no JSON", () => fileOf(Buffer.from("\x01\0\0\0\0\0\0\0{")), "is not in the safetensors format"],
  ["an empty file", () => fileOf(Buffer.alloc(0)), "is cut short"],
  ["half a download", () => fileOf(Buffer.concat(safetensors(identity(2))).subarray(0, -1)), "is cut short"],
  ["another shard", () => fileOf({ "lm_head.weight": { shape: [1], values: [1] } }), `has no tensor ${WEIGHT}`],
  ["quantised weights", () => changed({ [WEIGHT]: { shape: [4], values: [0], dtype: "I8" } }), "as I8, not as F32"],
  ["a vast tensor", () => changed({ [WEIGHT]: { shape: [2 ** 20, 2 ** 20], values: [] } }), "holds more than"],
  ["a shape that lies", () => changed({ [WEIGHT]: { shape: [2, 2], values: [1] } }), "does not fit its shape"],
  ["diverged weights", () => changed({ [WEIGHT]: { shape: [2, 1], values: [1, Number.NaN] } }), "holds NaN"],
  ["a weight that is no matrix", () => changed({ [WEIGHT]: { shape: [2], values: [1, 1] } }), "no linear layer"],
  ["a bias of another width", () => changed({ [WEIGHT]: { shape: [1, 2], values: [1, 1] } }), "no linear layer"],
  [
    "layers of two projectors",
    () => changed({ "projector.projector.2.weight": { shape: [2, 1], values: [1, 1] } }),
    "do not fit each other",
  ],
])("an operator who names %s is told what is wrong, and the path stays private", async (_name, make, fault) => {
  const path = make();
  const error = await loadProjector(path).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ExplainedError);
  expect(error.message).toContain(fault);
  expect(error.message).toContain("Set `FIX_ME_PROJECTOR`");
  expect(error.message).not.toContain(path);
});
