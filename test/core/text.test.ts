import { expect, test } from "vitest";
import { clip } from "../../src/core/text.js";

test.each([100, 4000 / 7, 999])("a text cut to %d characters fits, and says exactly how much is missing", (limit) => {
  const [, start, cut, end] = /^(x*)\n\[… (\d+) characters cut …\]\n(x*)$/.exec(clip("x".repeat(1000), limit)) ?? [];
  expect(start.length + Number(cut) + end.length).toBe(1000);
  expect(clip("x".repeat(1000), limit).length).toBeLessThanOrEqual(limit);
});
