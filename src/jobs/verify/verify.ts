import { evidenceOfChange } from "../../core/evidence.js";
import type { RunResult } from "../../core/journal/result.js";
import { code, codeList } from "../../core/markdown/safe.js";
import type { ChangeSource, ProposedChange } from "../../core/ports/change.js";
import { isLockfile } from "../../ecosystems/leftovers.js";
import { FIX_ME_SETTINGS } from "../../judge/affected/preloads.js";
import { reportOnly } from "../publish/announce.js";
import { executeRun } from "../run/execute.js";
import type { Job, Progress } from "../run/job.js";
import { worded } from "../run/notes.js";
import type { RunServices, TestbedServices } from "../run/services.js";
import { setUpTestbed } from "../run/stages.js";
import { withBaselines } from "../run/with-baselines.js";
import { annotationsOf } from "./annotations.js";
import { forkPointOf } from "./fork-point.js";
import { VERIFY_OUTCOMES, verdictOnChange } from "./judge-change.js";
import { CONCLUSIONS, renderStopped, renderVerified, titleOf, type Verified } from "./report.js";

export interface VerifyRequest {
  source: ChangeSource;
  showStatus?(markdown: string): Promise<void>;
  reply?(result: RunResult): Promise<void>;
}

/** A change that was fetched, and the commit that it is judged against. */
interface Begun {
  source: ChangeSource;
  change: ProposedChange;
  base: { branch: string; commit: string };
}

const CANCELLED = { outcome: "cancelled", conclusion: "cancelled", title: "Cancelled" } as const;
const FAILED = { outcome: "error", conclusion: "neutral", title: "Could not verify" } as const;

/** Judges somebody's change with no model. The job's settings must be the base's, never the change's. */
export function verify(
  services: RunServices & TestbedServices,
  job: Job,
  { source, showStatus, reply }: VerifyRequest,
): Promise<RunResult> {
  // A run with no journal may be dropped in silence, so it shows no status that would then stand for ever.
  let hasBegun = false;
  return executeRun(services, job, {
    newState: (common) => ({
      ...common,
      stages: { ...common.stages, test: "testing with and without the change" },
      retry: { words: "verify", base: null },
    }),
    showStatus: async (markdown) => (hasBegun ? showStatus?.(markdown) : undefined),
    async work(progress) {
      const begun = await begin(job, progress, source);
      hasBegun = true;
      return judge(services, job, progress, begun);
    },
    async writeUp({ state }, ending): Promise<RunResult> {
      if ("outcome" in ending) {
        const { outcome, ...check } = ending.outcome === "cancelled" ? CANCELLED : FAILED;
        const result = await reportOnly(services, job, outcome, renderStopped(ending, state));
        return { ...result, check: { ...check, annotations: [] } };
      }
      const { verdict, annotations } = ending;
      const { result, measurements } = verdict;
      return {
        ...(await reportOnly(services, job, VERIFY_OUTCOMES[result], renderVerified(ending, state))),
        ...(measurements && { evidence: evidenceOfChange(measurements, verdict.evidence) }),
        check: { conclusion: CONCLUSIONS[result], title: titleOf(verdict), annotations },
      };
    },
    reply,
  });
}

async function begin({ config, tuned, lease }: Job, { journal }: Progress, source: ChangeSource): Promise<Begun> {
  const change = await source.fetch(lease.signal);
  const { base } = await journal.step("start", "start", async () => ({
    base: { branch: change.target.branch, commit: await forkPointOf(change) },
    head: change.head,
    config,
    tuned,
  }));
  return { source, change, base };
}

async function judge(
  services: TestbedServices,
  job: Job,
  progress: Progress,
  { source, change: { head, target, name }, base }: Begun,
): Promise<Verified> {
  const { update, note } = progress;
  const site = await setUpTestbed(services, job, progress, { ...target, ...base });
  update({ stage: "test" });
  const verdict = await withBaselines(site, (testbed, baselines) =>
    verdictOnChange(testbed, baselines, { head, path: "verdict", evidenceMinutes: job.config.evidence.minutes }),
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
