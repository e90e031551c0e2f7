import type { Exchange } from "./api.js";
import type { GitHub } from "./index.js";
import { Schemas } from "./schemas.js";

/** Records the calls from now on. The function that it gives says what GitHub's schemas have against them. */
export function checkingSchemas(github: GitHub): () => string[] {
  const exchanges: Exchange[] = [];
  github.observe = (exchange) => exchanges.push(exchange);
  return () => {
    const schemas = new Schemas();
    return exchanges.length > 0 ? [...new Set(exchanges.flatMap((each) => schemas.exchangeFaults(each)))] : ["no call"];
  };
}
