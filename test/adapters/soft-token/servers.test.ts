import { copyFileSync } from "node:fs";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test, vi } from "vitest";
import { completeAfter } from "../../../src/adapters/soft-token/prompt-embeds.js";
import { endpointOf } from "../../../src/adapters/soft-token/servers.js";
import { xragSoftTokens } from "../../../src/adapters/soft-token/xrag.js";
import {
  asking,
  encoding,
  fileOf,
  identity,
  layers,
  never,
  type Respond,
  refusing,
  saying,
  serve,
  softTokensOf,
} from "./rig.js";

const VECTOR = Float32Array.of(20, 30);
const failed = (words: string, more = {}) => ({ kind: "failure", message: expect.stringContaining(words), ...more });

async function setUp(options: { encoder?: Respond; decoder?: Respond; env?: object } = {}) {
  const encoder = await serve(options.encoder ?? encoding(() => [3, 4]));
  const decoder = await serve(options.decoder ?? saying("Start the sum at zero."));
  const softTokens = softTokensOf({
    FIX_ME_PROJECTOR: fileOf(layers(2, (row, column) => 2 * Number(row === column))),
    FIX_ME_ENCODER_URL: encoder.url,
    FIX_ME_DECODER_URL: decoder.url,
    ...options.env,
  });
  return {
    encoder,
    decoder,
    embed: () => softTokens.encoder.embed({ path: "anchors", texts: ["Guard the call."] }, never),
    decode: (vector = VECTOR, signal = never) => softTokens.primedWith(vector).complete(asking("How?"), signal),
  };
}

test("an operator who sets no projector has no soft-token decoder", () => {
  expect(xragSoftTokens({ FIX_ME_PROJECTOR: " " })).toBeNull();
});

test("the projected vector is sent as a prompt_embeds part before the text", async () => {
  const { decoder, decode } = await setUp();
  expect(await decode()).toMatchObject({
    message: { text: "Start the sum at zero." },
    usage: { inputTokens: 30, outputTokens: 7 },
  });
  const content = [
    { type: "prompt_embeds", data: expect.any(String) },
    { type: "text", text: "How?" },
  ];
  const body = { messages: [{ role: "user", content }], max_tokens: 96, temperature: 0 };
  expect(decoder.requests).toMatchObject([{ path: "/v1/chat/completions", body }]);
  const archive = unzipSync(Buffer.from(decoder.requests[0]?.body.messages[0]?.content[0]?.data ?? "", "base64"));
  expect(archive["archive/data/0"]).toEqual(new Uint8Array(Float32Array.of(80, 120).buffer));
});

test("the encoder is xRAG's by default, and its vectors keep their length", async () => {
  const { encoder, embed } = await setUp();
  expect(await embed()).toMatchObject({ vectors: [Float32Array.of(3, 4)] });
  expect(encoder.requests[0]?.body.model).toBe("Salesforce/SFR-Embedding-Mistral");
});

test.each([
  [{}, [undefined, undefined]],
  [{ FIX_ME_ENCODER_KEY: "one" }, ["Bearer one", undefined]],
  [{ FIX_ME_DECODER_KEY: "two" }, [undefined, "Bearer two"]],
])("with %o each server sees its own key and never the main model's", async (keys, seen) => {
  vi.stubEnv("OPENAI_API_KEY", "main-key");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { encoder, decoder, embed, decode } = await setUp({ env: { LLM_API_KEY: "main-key", ...keys } });
  await Promise.all([embed(), decode()]);
  const requests = [...encoder.requests, ...decoder.requests];
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(seen);
  expect(JSON.stringify(requests)).not.toContain("main-key");
});

test.each([
  ["is of another width", encoding(() => [1, 2, 3]), "takes vectors of 2 numbers, but the encoder's have 3"],
  ["normalises", encoding(() => [0.6, 0.8]), "Turn normalisation off"],
  ["is down", refusing(503, "Loading"), "`FIX_ME_ENCODER_URL`"],
])("an encoder that %s is explained", async (_name, encoder, words) => {
  expect(await (await setUp({ encoder })).embed()).toMatchObject(failed(words));
});

test("a vector from before the projector was swapped is not sent", async () => {
  const { decoder, decode } = await setUp();
  expect(await decode(Float32Array.of(1, 2, 3))).toMatchObject(failed("takes vectors of 2 numbers"));
  expect(decoder.requests).toEqual([]);
});

test("a projector's file that is mended works with no restart", async () => {
  const path = fileOf(Buffer.alloc(0));
  const { embed } = await setUp({ env: { FIX_ME_PROJECTOR: path } });
  expect(await embed()).toMatchObject(failed("is cut short"));
  copyFileSync(fileOf(identity(2)), path);
  expect(await embed()).toMatchObject({ kind: "embeddings" });
});

test("an operator who sets the projector alone is told which address is missing", async () => {
  const { embed, decode } = await setUp({ env: { FIX_ME_ENCODER_URL: undefined, FIX_ME_DECODER_URL: undefined } });
  expect([await embed(), await decode()]).toMatchObject([failed("FIX_ME_ENCODER_URL"), failed("FIX_ME_DECODER_URL")]);
});

test.each(["localhost:8000", "http://me:secret@127.0.0.1/v1"])("the address %j is refused", (url) => {
  expect(() => endpointOf({ FIX_ME_DECODER_URL: url }, "FIX_ME_DECODER")).toThrow(/^FIX_ME_DECODER_URL (?!.*secret)/);
});

test.each<[string, Respond, string, string]>([
  ["lacks the flag", refusing(400, "No embeds here."), "--enable-prompt-embeds", "final"],
  ["serves another model", refusing(400, "hidden_size 2 is not 4096"), "hidden_size 2 is not 4096", "final"],
  ["quotes the key", refusing(401, "Bad key hunter2"), "`FIX_ME_DECODER_KEY`. It said: 401 Bad key [key]", "final"],
  ["is busy", refusing(503, "Loading"), "busy or down", "transient"],
  ["is some other service", () => ({ ok: true }), "no whole chat completion", "final"],
  ["hangs up", (_body, response) => void response.destroy(), "no whole chat completion", "final"],
])("a decoder that %s is explained", async (_name, respond, words, cause) => {
  const { decoder, decode } = await setUp({ decoder: respond, env: { FIX_ME_DECODER_KEY: "hunter2" } });
  expect(await decode()).toMatchObject(failed(words, { cause }));
  expect(decoder.requests).toHaveLength(1);
});

test("a decoder that is not running is explained", async () => {
  const { decoder, decode } = await setUp();
  decoder.close();
  expect(await decode()).toMatchObject(failed("could not be reached (ECONNREFUSED)", { maybeBilled: false }));
});

test("a decoder that stalls in the middle of its answer meets the deadline", async () => {
  const { url } = await serve((_body, response) => void response.write("{"));
  const endpoint = { ...endpointOf({ FIX_ME_DECODER_URL: url }, "FIX_ME_DECODER"), totalSeconds: 0.5 };
  expect(await completeAfter(VECTOR, endpoint, asking("How?"), never)).toMatchObject(failed("did not answer in 0.5 s"));
});

test("a run that is stopped does not wait for the decoder", async () => {
  const stop = new AbortController();
  const { decode } = await setUp({ decoder: () => void stop.abort() });
  expect(await decode(VECTOR, stop.signal)).toMatchObject(failed("was cancelled", { cause: "final" }));
});
