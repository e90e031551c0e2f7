import { expect } from "vitest";
import type { Exchange } from "../../support/github/api.js";
import type { GitHub } from "../../support/github/index.js";
import { SCHEMA_FOLDER, Schemas } from "../../support/github/schemas.js";
import { needs } from "../../support/needs.js";
import { CART, EMPTY_CART_TEST } from "../../support/samples.js";

export const MENDED = CART["src/cart.js"].replace("sum + price)", "sum + price, 0)");
export const FIX = { "src/cart.js": MENDED, "test/empty.test.js": EMPTY_CART_TEST };

export function needsSchemas() {
  needs("`bash .ci/install/github-schemas.sh`", `test -s "${SCHEMA_FOLDER}/openapi-webhooks.json"`);
}

/** Gives a function that holds every request and reply from now on against GitHub's schemas. */
export function watchSchemas(github: GitHub) {
  const exchanges: Exchange[] = [];
  github.observe = (exchange) => exchanges.push(exchange);
  return () => {
    const schemas = new Schemas();
    expect(exchanges).not.toEqual([]);
    expect([...new Set(exchanges.flatMap((exchange) => schemas.exchangeFaults(exchange)))]).toEqual([]);
  };
}
