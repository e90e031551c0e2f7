import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { xragSoftTokens } from "../../../src/adapters/soft-token/xrag.js";
import type { ModelRequest } from "../../../src/core/ports/model.js";
import type { SoftTokens } from "../../../src/core/ports/soft-tokens.js";
import { scratchFolder } from "../../support/sandboxes.js";

const TORCH = process.env.FIX_ME_TEST_TORCH ?? "/opt/fix-me-torch";
export const PYTHON = join(TORCH, "env/bin/python");
export const SMALL_MODEL = join(TORCH, "model");
export const PYTHON_ENV = { OMP_NUM_THREADS: "1", HF_HUB_OFFLINE: "1", PYTHONDONTWRITEBYTECODE: "1" };

export const never = new AbortController().signal;
export const softTokensOf = (env: Record<string, string | undefined>) => xragSoftTokens(env) as SoftTokens;

export function asking(text: string, maxOutputTokens = 96): ModelRequest {
  const messages = [{ role: "user" as const, text }];
  return { path: "decoder", model: "decoder", messages, tools: [], maxOutputTokens, temperature: 0 };
}

export type Tensors = Record<string, { shape: number[]; values: number[]; dtype?: string }>;

/** Both layers are square, with the same weights. */
export function layers(width: number, weight: (row: number, column: number) => number, biases = [0, 0]): Tensors {
  const values = Array.from({ length: width * width }, (_, at) => weight(Math.floor(at / width), at % width));
  return {
    "projector.projector.0.weight": { shape: [width, width], values },
    "projector.projector.0.bias": { shape: [width], values: Array(width).fill(biases[0]) },
    "projector.projector.2.weight": { shape: [width, width], values },
    "projector.projector.2.bias": { shape: [width], values: Array(width).fill(biases[1]) },
  };
}

/** Changes no number above -10: the first bias lifts it to where GELU is a straight line, the second lowers it. */
export const identity = (width: number) => layers(width, (row, column) => Number(row === column), [16, -16]);

/** The header and the data, for float32 tensors that start `gap` bytes into the data. */
export function safetensors(tensors: Tensors, gap = 0): [Buffer, Buffer] {
  let end = gap;
  const entries = Object.entries(tensors).map(([name, { shape, values, dtype = "F32" }]) => {
    end += values.length * 4;
    return [name, { dtype, shape, data_offsets: [end - values.length * 4, end] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
  const data = Float32Array.from(Object.values(tensors).flatMap(({ values }) => values));
  return [Buffer.concat([length, header]), Buffer.from(data.buffer)];
}

export function fileOf(content: Tensors | Buffer) {
  const path = join(scratchFolder(), "projector.safetensors");
  writeFileSync(path, Buffer.isBuffer(content) ? content : Buffer.concat(safetensors(content)));
  return path;
}

interface Body {
  model: string;
  input: string[];
  messages: { role: string; content: { type: string; data?: string; text?: string }[] }[];
}

export type Respond = (body: Body, response: ServerResponse) => object | undefined;

/** A loopback server that sends what `respond` returns as JSON, and leaves the response open if that is nothing. */
export async function serve(respond: Respond) {
  const requests: { path?: string; headers: IncomingHttpHeaders; body: Body }[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Body;
    requests.push({ path: request.url, headers: request.headers, body });
    response.setHeader("content-type", "application/json");
    const answer = respond(body, response);
    if (answer) response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests, close };
}

export function encoding(vectorOf: (text: string) => number[]): Respond {
  return ({ input }) => ({ data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) });
}

export function saying(content: string): Respond {
  return () => ({
    choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }],
    usage: { prompt_tokens: 30, completion_tokens: 7 },
  });
}

export function refusing(status: number, message: string): Respond {
  return (_body, response) => {
    response.statusCode = status;
    return { error: { message } };
  };
}
