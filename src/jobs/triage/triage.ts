import type { RunContext } from "../../agents/loop/context.js";
import { ExplainedError, isMendable } from "../../core/errors.js";
import { jsonKey } from "../../core/hash.js";
import type { Issue } from "../../core/issue.js";
import { dataOf } from "../../core/journal/events.js";
import type { Triaged, TriageList } from "../../core/journal/issue-shapes.js";
import type { RunResult } from "../../core/journal/result.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { type Cap, Interrupted, triagePath } from "../../core/run.js";
import { oneLine } from "../../core/text.js";
import type { Baselines } from "../../judge/baseline.js";
import type { ReportRequest } from "../fix/investigate.js";
import type { QueuedJob } from "../kind.js";
import { reportOnly } from "../publish/announce.js";
import { findReproduction } from "../reproduce/reproduce.js";
import { executeRun } from "../run/execute.js";
import type { Progress } from "../run/job.js";
import type { AgentServices, RunServices } from "../run/services.js";
import { checkOut, modelOf, setUpForAgents } from "../run/stages.js";
import type { FixState, Unpatched } from "../run/state.js";
import { withBaselines } from "../run/with-baselines.js";
import { renderSummary, type TriageState } from "./summary.js";

export interface TriageJob extends QueuedJob {
  label: string | null;
  /** Another issue of the repository: its text as a run takes it, or null once it is closed, and a forge for what it links to. */
  open(issue: number): { read(): Promise<Issue | null>; forge: ReportRequest["forge"] };
}

const MOST_ISSUES = 500;
const FINDING = "triaged";

/** Tries to reproduce each open issue in turn, on one commit and under one budget. It writes nothing but its summary. */
export function triage(services: RunServices & AgentServices, job: TriageJob): Promise<RunResult> {
  const { label } = job;
  return executeRun<TriageState, null>(services, job, {
    newState: (common) => ({
      ...common,
      stages: { ...common.stages, issues: "working through the issues" },
      retry: {
        words: `triage${label === null ? "" : ` --label ${/\s/.test(label) ? `"${label}"` : label}`}`,
        base: null,
      },
      label,
      list: null,
      found: new Map(),
    }),
    work: (progress) => work(services, job, progress),
    async writeUp({ state }, stopped) {
      const result = await reportOnly(
        services,
        job,
        stopped?.outcome ?? "answered",
        renderSummary(state, stopped ?? "done"),
      );
      return { ...result, cap: stopped?.outcome === "over_budget" ? stopped.cap : null };
    },
    reply: ({ report, cost }) => job.reply(paragraphs(report, cost)),
  });
}

async function work(services: AgentServices, job: TriageJob, progress: Progress<TriageState>): Promise<null> {
  const { journal, state, update } = progress;
  modelOf(services, job);
  const checkout = await checkOut(job, progress);
  const list = await journal.step("triage-list", "list", () => listIssues(job));
  update({ list });
  for (const { number, earlier } of list.issues) {
    const known = earlier ?? journal.find("triaged", triagePath(number, FINDING));
    if (known) state.found.set(number, known);
  }
  const waiting = list.issues.filter(({ number }) => !state.found.has(number));
  if (waiting.length === 0) return null;

  await job.reply(renderSummary(state, "working"));
  const site = await setUpForAgents(services, job, progress, checkout);
  const { failedSetup } = site.environment;
  if (failedSetup) {
    const message = `Set-up failed at ${code(failedSetup.command)}, so no test would count. \`/fix-me check\` says what to configure.`;
    throw new ExplainedError(message, { output: failedSetup.output });
  }
  update({ stage: "issues" });
  return withBaselines(site, async (context, baselines) => {
    let hasFailed = false;
    for (const { number, key } of waiting) {
      context.signal.throwIfAborted();
      const own = { ...context, journal: journal.within(triagePath(number, "")) };
      const result = await own.journal.step("triaged", FINDING, async () => {
        const finding = await tryIssue(job, own, baselines, { number, checkout }).catch((error: unknown) => {
          // A fault that two issues in a row meet is not their own, and would meet all the rest.
          if (hasFailed || context.signal.aborted || !isMendable(error)) throw error;
          return { kind: "failed" as const, message: error.message };
        });
        return { key, commit: checkout.commit, finding };
      });
      hasFailed = result.finding.kind === "failed";
      state.found.set(number, result);
      if (state.found.size < list.issues.length) await job.reply(renderSummary(state, "working"));
    }
    return null;
  });
}

/** The open issues, each with what an earlier triage found of the same text. */
async function listIssues({ forge, lease: { run }, label }: TriageJob): Promise<TriageList> {
  const open = await forge.openIssues(label, MOST_ISSUES + 1);
  // Unless it has the label, the issue that holds the command is taken to be there for the summary.
  const wanted = open.slice(0, MOST_ISSUES).filter(({ number }) => label !== null || number !== run.trigger.issue);
  const issues: TriageList["issues"] = [];
  for (const { number, title, body, comments } of wanted) {
    const key = jsonKey([title, body, comments]);
    const last = dataOf(await run.earlier(FINDING, number), "triaged").findLast(
      (each) => each.key === key && each.finding.kind !== "failed" && each.finding.kind !== "closed",
    );
    const earlier: Triaged | undefined =
      last?.finding.kind === "reproduced" ? { ...last, finding: { kind: "reproduced", test: null } } : last;
    issues.push({ number, title: oneLine(title, 100), key, earlier: earlier ?? null });
  }
  return { issues, hasMore: open.length > MOST_ISSUES };
}

async function tryIssue(
  job: TriageJob,
  context: Omit<RunContext, "issue">,
  baselines: Baselines,
  { number, checkout }: { number: number; checkout: Checkout },
): Promise<Triaged["finding"]> {
  const { read, forge } = job.open(number);
  const issue = await context.journal.step("issue", "text", read);
  if (!issue) return { kind: "closed" };
  const learned: Partial<FixState> = {};
  const conclusion = await findReproduction({ ...context, issue }, baselines, {
    checkout,
    forge,
    earlier: (path) => job.lease.run.earlier(path, number),
    progress: { update: (news) => Object.assign(learned, news), note() {} },
  });
  return findingOf(conclusion, learned.report?.summary ?? "");
}

/** It throws for a cap that is the whole triage's. */
function findingOf(conclusion: Unpatched, summary: string): Triaged["finding"] {
  if (conclusion.outcome === "reproduced") {
    const { patch, command } = conclusion.reproduction;
    return { kind: "reproduced", test: { patch, command } };
  }
  if (conclusion.outcome === "needs_info") return { kind: "needs-info", question: summary };
  if (conclusion.outcome === "over_budget") return atCap(conclusion.cap);
  if (conclusion.outcome !== "not_reproduced") return { kind: "not-reproduced", why: summary };
  const { alreadyFixed, stuck, refusal, untested } = conclusion;
  if (alreadyFixed) return { kind: "already-fixed", ...alreadyFixed };
  if (stuck) return { kind: "not-reproduced", why: `The model was stopped: ${stuck}.` };
  if (refusal) return { kind: "not-reproduced", why: `Its last test did not count. ${refusal.reason}` };
  return { kind: "not-reproduced", why: untested ? `No test can show it. ${summary}` : summary };
}

function atCap(cap: Cap): Triaged["finding"] {
  if (cap.key.startsWith("budget.")) throw new Interrupted({ kind: "capped", cap });
  return { kind: "not-reproduced", why: `The reporter reached its limit, ${code(cap.key)}.` };
}
