import { expect, test } from "vitest";
import { leastGain, signTest } from "../../../src/search/tuning/sign-test.js";

test("the sign test gives the worked values", () => {
  expect(signTest(7, 1)).toBeCloseTo(0.0352, 4);
  expect(signTest(8, 2)).toBeCloseTo(0.0547, 4);
  expect(signTest(0, 0)).toBe(1);
});

test("0, 1, 2, 3 and 4 losses take 5, 7, 9, 10 and 12 wins", () => {
  const wins = Array.from({ length: 20 }, (_, count) => count);
  const needed = [0, 1, 2, 3, 4].map((losses) => wins.find((count) => signTest(count, losses) <= 0.05));
  expect(needed).toEqual([5, 7, 9, 10, 12]);
});

test("thousands of tasks do not overflow it", () => {
  expect(signTest(2001, 2000)).toBeCloseTo(0.5, 6);
});

test("with no difference seen, it takes 22 tasks to rule out a 10-point loss", () => {
  expect(leastGain(0, 0, 21)).toBeLessThan(-0.1);
  expect(leastGain(0, 0, 22)).toBeGreaterThan(-0.1);
});
