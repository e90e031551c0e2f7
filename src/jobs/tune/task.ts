import type { Issue } from "../../core/issue.js";
import type { Patch } from "../../core/report.js";
import type { HiddenTests } from "../evaluate/grade.js";

/** An old issue with its hidden tests. It is plain JSON, so that a tuning under way can keep its tasks. */
export interface Task {
  id: string;
  commit: string;
  issue: Issue;
  hidden: KeptTests;
}

export type KeptTests = Omit<HiddenTests, "testPatch" | "realPatch"> & { testPatch: Patch; realPatch: Patch | null };

export const SKIPS = {
  "fixed-by-fix-me": "Fix-Me wrote the fix",
  "shared-fix": "Its pull request closed another issue too",
  "off-branch": "The merge is not on the default branch",
  "later-text": "No text from before the pull request is left",
  "no-tests": "The fix changed no test, or nothing else",
  "broken-environment": "Its tests do not run here",
  "no-failing-test": "No test goes from failing to passing",
} as const;

export interface Skip {
  reason: keyof typeof SKIPS;
  /** Untrusted text. */
  detail?: string;
}

export interface Tasks {
  /** Oldest first. */
  tasks: Task[];
  skipped: (Skip & { id: string })[];
}

export function keptTests({ testPatch, realPatch, ...rest }: HiddenTests): KeptTests {
  const text = (patch: Uint8Array): Patch => Buffer.from(patch).toString("base64");
  return { ...rest, testPatch: text(testPatch), realPatch: realPatch && text(realPatch) };
}

export function hiddenTests({ testPatch, realPatch, ...rest }: KeptTests): HiddenTests {
  const bytes = (patch: Patch): Uint8Array => Buffer.from(patch, "base64");
  return { ...rest, testPatch: bytes(testPatch), realPatch: realPatch === null ? null : bytes(realPatch) };
}
