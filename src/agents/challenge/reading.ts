import { diffLines } from "diff";
import type { ChallengeTrial, TriedCase } from "../../core/challenge.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { clip } from "../../core/text.js";
import { unrelatedReason } from "../../ecosystems/failure-reason.js";
import { lookUp } from "../../judge/compare.js";

/** Each side is run twice, to rule out chance. */
export type RepeatedRuns = [TestRun, TestRun];

export interface ChallengeRuns {
  base: RepeatedRuns;
  patched: RepeatedRuns;
  /** Whether the challenge wrote the case. */
  isNew(test: TestCase): boolean;
  issue: string;
}

const BY_CHANCE = "It did not end the same way twice.";

/** Whether a run gives no sign that anything is wrong. */
export function isQuiet({ cases, loadErrors, finished, exitCode }: TestRun): boolean {
  return finished && exitCode !== null && loadErrors.length === 0 && cases.every(({ status }) => status !== "failed");
}

/** Sorts every case that was reported by what it did on the base and with the patch. */
export function readChallenge({
  base,
  patched,
  isNew,
  issue,
}: ChallengeRuns): Pick<ChallengeTrial, "confirmed" | "guards" | "unsound" | "others"> {
  const reading: ReturnType<typeof readChallenge> = { confirmed: [], guards: [], unsound: [], others: [] };
  const all = new Map([...base, ...patched].flatMap(({ cases }) => cases).map((test) => [test.id, test]));
  const [onBase, withPatch] = [base.map(lookUp), patched.map(lookUp)];
  // A case that only goes by another name with the patch has not failed. One that the patch keeps from running has.
  const breaksDown = patched.every((run) => !run.finished || run.exitCode === null || run.loadErrors.length > 0);

  for (const test of all.values()) {
    const { id, file } = test;
    const [was, wasAgain] = onBase.map((find) => find(test, "passed").after);
    const [now, again] = withPatch.map((find) => find(test, "passed"));
    const before: TriedCase["before"] = was === "passed" || was === "failed" ? was : "could not run";
    const isSteady = was === wasAgain && now?.after === again?.after;
    const isLost = now?.after === "did not run" && breaksDown && before === "passed" && isNew(test);
    const fails = isLost || now?.after === "failed" || again?.after === "failed";
    const message = clip(now?.message ?? "", 1500);

    if (test.isGroup || was === "skipped") reading.others.push(id);
    else if (fails && isSteady && before === "passed") reading.confirmed.push({ id, file, before, message });
    else if (!isNew(test)) reading.others.push(id);
    else if (!isSteady) reading.unsound.push({ id, file, reason: BY_CHANCE });
    else if (now?.after === "passed") reading.guards.push({ id, file, before });
    else if (!fails) reading.others.push(id);
    else {
      const reason = unrelatedReason({ message: now?.message ?? "", file, atLoad: false }, issue);
      if (reason) reading.unsound.push({ id, file, reason });
      else reading.confirmed.push({ id, file, before, message });
    }
  }
  return reading;
}

/** Whether a file only gained text. A line may grow where it stands, as a list of imports does. */
export function onlyGrew(before: string, after: string): boolean {
  const wordsOf = (text = ""): string[] => text.match(/\w+|\S/g) ?? [];
  return diffLines(before, after).every((part, at, parts) => {
    if (!part.removed) return true;
    const wanted = wordsOf(part.value);
    const replacement = parts[at + 1];
    let found = 0;
    for (const word of wordsOf(replacement?.added ? replacement.value : "")) if (word === wanted[found]) found++;
    return found === wanted.length;
  });
}
