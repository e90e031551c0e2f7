import type { StandingChange } from "../../core/challenge.js";
import { codeList } from "../../core/markdown/safe.js";
import type { Verdict } from "../../core/verdict.js";
import { overlayTests } from "../../judge/inline-tests/overlay.js";
import { runOnTree } from "../../judge/run-tree.js";
import type { Testbed } from "../../judge/testbed.js";
import { limitWithin } from "../../judge/time.js";
import { treeOf } from "../../judge/trees.js";
import { MOST_SECONDS } from "./trial.js";

/** A change of behaviour that stands takes a verdict's proof away. */
export function withChange(verdict: Verdict, change: StandingChange): Verdict {
  const results = change.cases.length > 1 ? "passed on the base and fail" : "passed on the base and fails";
  const text = `The patch changes behaviour: ${codeList(change.cases, 4)} ${results} with it.`;
  return { ...verdict, result: "unverified", findings: [{ text, change }, ...verdict.findings] };
}

/** The test of such a change is in no pushed tree, so each later verdict on the pull request runs it again. */
export async function withChangeIfStanding(
  testbed: Testbed,
  path: string,
  verdict: Verdict,
  change: StandingChange | undefined,
): Promise<Verdict> {
  if (!change || verdict.result === "failed") return verdict;
  const cases = await testbed.journal.step("standing-change", path, async () => {
    const judged = await treeOf(testbed, verdict.patch);
    const version = (side: "from" | "to"): Promise<string> =>
      testbed.repository.write(
        judged,
        new Map(change.files.map((file) => [file.path, Buffer.from(file[side], "base64")])),
      );
    const files = change.files.map((file) => file.path);
    const tree = await overlayTests(testbed, judged, { from: await version("from"), to: await version("to") }, files);
    const seconds = limitWithin(testbed.time, MOST_SECONDS);
    const run = await runOnTree(testbed, tree, { files, command: change.command, seconds });
    return change.cases.filter((id) => !run.cases.some((each) => each.id === id && each.status === "passed"));
  });
  return cases.length > 0 ? withChange(verdict, { ...change, cases }) : verdict;
}
