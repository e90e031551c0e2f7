import fc from "fast-check";
import { expect, test } from "vitest";
import { type CommitResult, turningPoint } from "../../../src/judge/evidence/turning-point.js";

/** A history, newest first: `p` passes, `f` fails and `?` is unclear. */
async function search(history: string, suspects: number[] = [], newest: "passes" | "fails" = "fails") {
  const seen = new Set<number>();
  async function look(place: number): Promise<CommitResult> {
    seen.add(place);
    return history[place] === "p" ? "passes" : history[place] === "f" ? "fails" : "unclear";
  }
  return { place: await turningPoint({ length: history.length, suspects, look }, newest), seen };
}

test.each([
  ["a recent bug", "fppp", 0],
  ["a feature that was missing, then worked, then broke", "ffffffpp????????????", 5],
  ["a bug behind commits that cannot run", "ff??ffpp", 5],
  ["a bug as old as its feature", "ffff????", null],
  ["a turn among commits that cannot run", "fff??ppp", null],
  ["one commit", "f", null],
  ["a base on which the reproduction does not fail", "ppff", null],
])("%s", async (_, history, place) => {
  expect((await search(history)).place).toBe(place);
});

test("the commit that mended a bug is found in the same way", async () => {
  expect((await search("pppff??", [], "passes")).place).toBe(2);
});

test("among 5,000 commits, the few that touched the code are tried first", async () => {
  const { place, seen } = await search("f".repeat(1201) + "p".repeat(3799), [7, 300, 1200, 2500, 4000]);
  expect(place).toBe(1200);
  expect(seen.size).toBeLessThan(9);
});

test("the search does not go far among commits on which the reproduction never worked", async () => {
  const everyCommit = [...Array(1000).keys()];
  const { place, seen } = await search("fff".padEnd(1000, "?"), everyCommit);
  expect([place, Math.max(...seen)]).toEqual([null, 7]);
  expect((await search("fff???ff".padEnd(1000, "p"), everyCommit)).place).toBe(7);
});

test("whatever the history and the suspects, a commit is named only when it and its parent were seen", async () => {
  const letters = fc.array(fc.constantFrom(..."fffp?"), { minLength: 1, maxLength: 40 });
  const places = fc.uniqueArray(fc.nat(39)).map((each) => each.sort((a, b) => a - b));
  await fc.assert(
    fc.asyncProperty(letters, places, async (history, suspects) => {
      const { place, seen } = await search(history.join(""), suspects);
      if (place === null) return;
      expect(history[place] + history[place + 1]).toBe("fp");
      expect([seen.has(place), seen.has(place + 1)]).toEqual([true, true]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a single turn is always found, though the suspects be wrong", async () => {
  const places = fc.uniqueArray(fc.nat(60)).map((each) => each.sort((a, b) => a - b));
  await fc.assert(
    fc.asyncProperty(fc.nat(30), fc.nat(30), places, async (turn, older, suspects) => {
      expect((await search("f".repeat(turn + 1) + "p".repeat(older + 1), suspects)).place).toBe(turn);
    }),
    { seed: 1, numRuns: 500 },
  );
});
