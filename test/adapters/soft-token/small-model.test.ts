import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { withSafetensors } from "../../../src/adapters/soft-token/safetensors.js";
import type { Vector } from "../../../src/core/ports/embedder.js";
import type { SoftTokens } from "../../../src/core/ports/soft-tokens.js";
import { seeded } from "../../../src/search/random.js";
import { needs } from "../../support/needs.js";
import { asking, fileOf, identity, layers, never, PYTHON, PYTHON_ENV, SMALL_MODEL, softTokensOf } from "./rig.js";

const WIDTH = 576;
const WEIGHTS = join(SMALL_MODEL, "model.safetensors");

async function decode(softTokens: SoftTokens, vector: Vector) {
  const answer = await softTokens.primedWith(vector).complete(asking("Say what this is.", 6), never);
  if (answer.kind === "failure") throw new Error(answer.message);
  return answer.message.text;
}

describe("through a loopback server that runs SmolLM2-135M-Instruct", () => {
  const present = needs("PyTorch and a small model (.ci/install/torch.sh)", `test -x '${PYTHON}' -a -s '${WEIGHTS}'`);
  const stop = new AbortController();
  let servers: Record<string, string>;

  beforeAll(async () => {
    if (!present) return;
    const server = spawn(PYTHON, [join(import.meta.dirname, "small-server.py"), SMALL_MODEL], {
      env: { ...PYTHON_ENV, HF_HUB_DISABLE_PROGRESS_BARS: "1" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    stop.signal.addEventListener("abort", () => server.kill());
    server.on("exit", () => stop.abort());
    const [port] = await once(server.stdout, "data", { signal: stop.signal });
    const url = `http://127.0.0.1:${Number(port)}/v1`;
    servers = { FIX_ME_ENCODER_URL: url, FIX_ME_DECODER_URL: url };
  });
  afterAll(() => stop.abort());

  test("different vectors decode to different text, and the same vector to the same text", async () => {
    const softTokens = softTokensOf({ ...servers, FIX_ME_PROJECTOR: fileOf(identity(WIDTH)) });
    // The model's own embeddings of words are the only vectors whose meaning is known without a trained projector.
    const { values } = await withSafetensors(WEIGHTS, (tensor) => tensor("model.embed_tokens.weight"));
    const { vocab } = JSON.parse(readFileSync(join(SMALL_MODEL, "tokenizer.json"), "utf8")).model;
    const read = (word: string) => decode(softTokens, values.slice(vocab[word] * WIDTH, (vocab[word] + 1) * WIDTH));

    const [python, paris] = [await read("Python"), await read("Paris")];
    expect([python, paris].map((text) => text.match(/Python|Paris/g))).toEqual([["Python"], ["Paris"]]);
    expect(await read("Python")).toBe(python);
  });

  test("the encoder's vectors change the text even through an untrained projector", async () => {
    const weights = seeded("untrained").direction(WIDTH * WIDTH);
    const projector = fileOf(layers(WIDTH, (row, column) => 10 * (weights[row * WIDTH + column] ?? 0)));
    const softTokens = softTokensOf({ ...servers, FIX_ME_PROJECTOR: projector });
    const texts = ["Start the sum at zero", "Reject an empty cart", "Catch the error in the caller"];
    const answer = await softTokens.encoder.embed({ path: "anchors", texts }, never);
    if (answer.kind === "failure") throw new Error(answer.message);

    const said = new Set();
    for (const vector of answer.vectors) said.add(await decode(softTokens, vector));
    // Its tokens mean nothing to the model, so some of them get the same stock answer.
    expect(said.size).toBeGreaterThan(1);
  });
});
