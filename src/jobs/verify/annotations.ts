import { type CaseResult, targetsOf, totalsOf } from "../../core/measurements.js";
import type { CheckRequest } from "../../core/ports/collaboration.js";
import type { Repository } from "../../core/ports/repository.js";
import { clip, textOf } from "../../core/text.js";
import type { Verdict } from "../../core/verdict.js";
import { evidenceAnnotations } from "../publish/evidence.js";

type Annotations = CheckRequest["annotations"];

const MOST_TESTS = 20;

/** The places in a judged tree that a reviewer should look at: what fails, what proves it, and what the tests miss. */
export async function annotationsOf(repository: Repository, verdict: Verdict): Promise<Annotations> {
  const { measurements, tree } = verdict;
  if (!measurements) return [];
  const at = async ({ id, file }: CaseResult, message: string, isNotice = false): Promise<Annotations> => {
    const content = file === null ? null : await repository.readFile(tree, file);
    if (file === null || content === null) return [];
    return [{ path: file, line: lineOf(id, textOf(content)), message, ...(isNotice && { isNotice }) }];
  };

  const own = measurements.reproduction?.cases ?? [];
  const failing = [...own.filter(({ after }) => after !== "passed"), ...totalsOf(measurements).broken];
  const proving = targetsOf(measurements).filter(({ after }) => after === "passed");
  const tests = await Promise.all([
    ...failing.slice(0, MOST_TESTS).map((each) => {
      const what = each.after === "failed" ? "fails" : "no longer runs";
      return at(each, clip(`${each.id} ${what} with this change.\n\n${each.message ?? ""}`.trim(), 1500));
    }),
    ...proving
      .slice(0, MOST_TESTS)
      .map((each) => at(each, `${each.id} passes with this change, and not without it.`, true)),
  ]);
  return [...tests.flat(), ...evidenceAnnotations(verdict.evidence)];
}

/** Runners give no line for a test, so this is the first that holds its innermost name which is written out. */
function lineOf(id: string, source: string): number {
  const lines = source.split("\n");
  const names = id
    .split(/::| > /)
    .slice(1)
    .reverse();
  const spellings = names.flatMap((name) => [name, name.replace(/[[/(].*/s, "")]).filter(Boolean);
  const found = spellings.map((name) => lines.findIndex((line) => line.includes(name))).find((index) => index >= 0);
  return (found ?? 0) + 1;
}
