import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { searchAids } from "../../../src/app/search-aids.js";
import { seeded } from "../../../src/search/random.js";

/** A server on loopback for the length of a test. Resolves to its address. */
export async function serve(handle: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export const unrelatedVectors = (input: string[]) => ({
  data: input.map((text, index) => ({ index, embedding: [...seeded(text).direction(128)] })),
  usage: { prompt_tokens: 100 * input.length },
});

/** The real aids, with `EMBEDDING_MODEL` at a server that answers with a body or a status. */
export async function servedAids(answer: (input: string[]) => object | number = unrelatedVectors) {
  const requests: { model: string; input: string[] }[] = [];
  const url = await serve(async (request, response) => {
    const body = (await json(request)) as (typeof requests)[number];
    requests.push(body);
    const reply = answer(body.input);
    response.writeHead(typeof reply === "number" ? reply : 200, { "content-type": "application/json" });
    response.end(JSON.stringify(reply));
  });
  const env = { LLM_BASE_URL: `${url}/v1`, EMBEDDING_MODEL: "openai/text-embedding-3-small" };
  return { aids: searchAids({ env, dataDir: "unused" }), requests };
}
