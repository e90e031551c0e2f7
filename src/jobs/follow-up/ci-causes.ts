import type { CiResult } from "../../core/ports/collaboration.js";

const OF_TESTS = /(?<![a-z])((py|unit|vi)?test(s|ing)?|specs?|e2e)(?![a-z])/i;
const OF_PROCESS =
  /(?<![a-z])((easy)?cla|cla-?(assistant|bot)|dco|sign(ed)?-?off|wip|title|semantic (pr|pull)|commit-?lint|label(s|l?er)?|milestone|approvals?|reviewers?|mergeable|deploy(ment)?s?|preview|vercel|netlify)(?![a-z])/i;
/** What Actions itself says when a job is lost to its machine, its account or its token. */
const LOST_JOB =
  /^##\[error\].*(runner has received a shutdown signal|lost communication with the server|No space left on device|Resource not accessible by integration|Input required and not supplied|Failed to (download|resolve) action|API rate limit exceeded)/im;

/** Going by its name, a check of agreements, of a pull request's form or of a deployment. No patch mends those. */
export function isOfProcess({ name }: Pick<CiResult, "name">): boolean {
  return OF_PROCESS.test(name) && !OF_TESTS.test(name);
}

export function wasLost(log: string): boolean {
  return LOST_JOB.test(log);
}

/** Names such as `test (3.12)` and `ci/circleci: lint` are no globs, so only `*` is special. */
export function isIgnored({ name }: Pick<CiResult, "name">, patterns: string[]): boolean {
  const literal = (text: string): string => text.replace(/[$()+.?[\\\]^{|}]/g, "\\$&");
  return patterns.some((pattern) => new RegExp(`^${literal(pattern).replace(/\*+/g, ".*")}$`, "i").test(name));
}
