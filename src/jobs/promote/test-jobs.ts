import type { CiResult } from "../../core/ports/collaboration.js";

/** How the usual runners end a run in which tests passed. */
const TESTS_PASSED = new RegExp(
  [
    String.raw`^[= ]*(\d+ \w+, )*[1-9]\d* passed\b.* in [\d.]+ ?s`,
    String.raw`\bTests:? +(\d+ \w+[, |]+)*[1-9]\d* passed\b`,
    String.raw`^ *[1-9]\d* (passing|tests? passed)\b`,
    "^(#|ℹ) pass +[1-9]",
    String.raw`^Ran [1-9]\d* tests? in `,
    String.raw`^ok\s+\S+\s+(\d[\d.]*s|\(cached\))(?!.*no tests to run)`,
    String.raw`^test result: ok\. [1-9]`,
    String.raw`\bTests run: [1-9]\d*, Failures: 0`,
  ].join("|"),
  "m",
);
const OF_TESTS = /(?<![a-z])((py|unit|vi|next|c)?test(s|ing|suite)?|specs?|jest|mocha|tox|nox|e2e)(?![a-z])/i;
const OF_OTHER_CHECKS =
  /(?<![a-z])(\w*lint\w*|cla|dco|docs?|format\w*|style|typ(es|ing|e-?check)|mypy|codecov|coveralls|deploy\w*|preview|publish\w*|release|pypi|label\w*|title|set-?up|matrix|reports?|results?)(?![a-z])/i;

/**
 * Whether a job that passed ran tests. A runner's summary in its log shows that it did. Failing that, its name must
 * say so, and its log must not show that none of its steps had to do with tests.
 */
export function ranTests({ name }: Pick<CiResult, "name">, log: string | null): boolean {
  if (log && TESTS_PASSED.test(log)) return true;
  if (!OF_TESTS.test(name) || OF_OTHER_CHECKS.test(name)) return false;
  // Only the end of a long log is read.
  const isWhole = log?.startsWith("Current runner version") ?? false;
  const steps = log?.match(/^##\[group\]Run (?!echo\b).*/gm) ?? [];
  return !isWhole || steps.some((step) => OF_TESTS.test(step));
}

/** The likeliest to be test jobs first, since only so many logs are read. */
export function byLikelihood(jobs: CiResult[]): CiResult[] {
  const rank = ({ name }: CiResult): number => Number(OF_OTHER_CHECKS.test(name)) - Number(OF_TESTS.test(name));
  return jobs.toSorted((a, b) => rank(a) - rank(b));
}
