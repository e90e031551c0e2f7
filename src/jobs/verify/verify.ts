import { evidenceOf } from "../../core/evidence.js";
import type { RunResult } from "../../core/journal/result.js";
import { code, codeList } from "../../core/markdown/safe.js";
import type { ChangeSource } from "../../core/ports/change.js";
import { isLockfile } from "../../ecosystems/leftovers.js";
import { FIX_ME_SETTINGS } from "../../judge/affected/preloads.js";
import { withEvidence } from "../../judge/evidence/gather.js";
import { reportOnly } from "../publish/announce.js";
import { executeRun } from "../run/execute.js";
import type { Job, Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { RunServices, TestbedServices } from "../run/services.js";
import { setUpTestbed } from "../run/stages.js";
import type { Stopped } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";
import { annotationsOf } from "./annotations.js";
import { forkPointOf } from "./fork-point.js";
import { judgeChange, VERIFY_OUTCOMES } from "./judge-change.js";
import { renderStopped, renderVerified, titleOf, type Verified } from "./report.js";

export interface VerifyRequest {
  source: ChangeSource;
  showStatus?(markdown: string): Promise<void>;
  reply?(result: RunResult): Promise<void>;
}

const CONCLUSIONS = { fixed: "success", unverified: "neutral", failed: "failure" } as const;

/** Judges somebody's change with no model. The job's settings must be the base's, never the change's. */
export function verify(
  services: RunServices & TestbedServices,
  job: Job,
  { source, showStatus, reply }: VerifyRequest,
): Promise<RunResult> {
  return executeRun(services, job, {
    newState: (common) => ({
      ...common,
      stages: { ...common.stages, test: "testing with and without the change" },
      retry: { words: "verify", base: null },
    }),
    showStatus,
    work: (progress) => judge(services, job, progress, source),
    async writeUp({ state }, ending): Promise<RunResult> {
      if ("outcome" in ending) {
        const outcome = ending.outcome === "cancelled" ? "cancelled" : "error";
        const result = await reportOnly(services, job, outcome, renderStopped(ending, state));
        return { ...result, check: { conclusion: "neutral", title: "Could not verify", annotations: [] } };
      }
      const { verdict, annotations } = ending;
      const { result, measurements } = verdict;
      return {
        ...(await reportOnly(services, job, VERIFY_OUTCOMES[result], renderVerified(ending, state))),
        ...(measurements && { evidence: evidenceOf(measurements, verdict.evidence) }),
        check: { conclusion: CONCLUSIONS[result], title: titleOf(verdict), annotations },
      };
    },
    reply,
  });
}

async function judge(
  services: TestbedServices,
  job: Job,
  progress: Progress,
  source: ChangeSource,
): Promise<Verified | Stopped> {
  const { journal, update, note } = progress;
  const { config, tuned, lease } = job;
  const change = await source.fetch(lease.signal);
  const { target, name } = change;
  const { base, head } = await journal.step("start", "start", async () => ({
    base: { branch: target.branch, commit: await forkPointOf(change) },
    head: change.head,
    config,
    tuned,
  }));
  if (head !== change.head) return { outcome: "cancelled", reason: "a newer commit was pushed" };

  const site = await setUpTestbed(services, job, progress, { ...target, ...base });
  update({ stage: "test" });
  const verdict = await withBaselines(site, (testbed, baselines) =>
    journal.step("verdict", "verdict", async () =>
      withEvidence(testbed, { ...(await judgeChange(testbed, baselines, { head })), ...config.evidence }),
    ),
  );

  const paths = verdict.changes.map(({ path }) => path);
  const lockfiles = paths.filter((path) => isLockfile(path));
  const notes = [
    base.commit !== target.commit &&
      `${code(base.branch)} has moved on since the change began. The two merge cleanly, but the merge was not tested.`,
    paths.some((path) => FIX_ME_SETTINGS.test(path)) && "The change edits Fix-Me's settings. The base's were used.",
    lockfiles.length > 0 &&
      `Packages were installed from the base's lockfiles and the change's manifests, and not from its ${codeList(lockfiles, 4)}.`,
    (await source.hasMoved()) &&
      "**The change has moved** since it was read, and this verdict is about it as it was then. Verify it again.",
  ];
  note(...notes.filter((each) => each !== false).map(worded));
  return { verdict, head: name === null ? null : head, annotations: await annotationsOf(target.repository, verdict) };
}
