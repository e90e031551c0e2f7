import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { loadProjector } from "../../../src/adapters/soft-token/projector.js";
import { torchSave } from "../../../src/adapters/soft-token/torch-save.js";
import { needs } from "../../support/needs.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { PYTHON, PYTHON_ENV } from "./rig.js";

/** The widths of the input and of the token. The last are as wide as xRAG's. */
const PROJECTORS = { float32: [24, 40], float16: [40, 24], bfloat16: [4096, 4096] };
const ROWS = [
  Float32Array.of(1),
  Float32Array.of(-0, 1e-45, 3.4e38, Math.PI),
  Float32Array.from({ length: 200 }, (_, at) => at),
  Float32Array.from({ length: 4096 }, (_, at) => Math.sin(at)),
];

describe("against real PyTorch", () => {
  const present = needs("PyTorch (.ci/install/torch.sh)", `test -x '${PYTHON}'`);
  let torch: { projectors: Record<string, { path: string; vectors: number[][]; tokens: number[][] }>; payloads: [] };

  beforeAll(() => {
    if (!present) return;
    const payloads = ROWS.map((row) => torchSave(row).toString("base64"));
    const input = JSON.stringify({ folder: scratchFolder(), projectors: PROJECTORS, payloads });
    const options = { input, env: PYTHON_ENV, encoding: "utf8", maxBuffer: 2 ** 24 } as const;
    torch = JSON.parse(execFileSync(PYTHON, [join(import.meta.dirname, "reference.py")], options));
  });

  test.for(Object.keys(PROJECTORS))("a projector saved in %s gives PyTorch's numbers", async (dtype) => {
    const { path = "", vectors = [], tokens = [] } = torch.projectors[dtype] ?? {};
    const { project } = await loadProjector(path);
    const ours = vectors.flatMap((vector) => [...project(Float32Array.from(vector))]);
    expect(ours).toEqual(tokens.flat().map((value) => expect.closeTo(value, 4)));
  });

  test("a payload loads with weights_only, with every number exact", () => {
    expect(torch.payloads).toEqual(ROWS.map((row) => ({ dtype: "torch.float32", rows: [[...row]] })));
  });
});
