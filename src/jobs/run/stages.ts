import type { ModelContext, RunContext } from "../../agents/loop/context.js";
import { repairSetup } from "../../agents/roles/setup.js";
import { Outage } from "../../core/errors.js";
import { Ledger } from "../../core/ledger.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { Testbed } from "../../judge/testbed.js";
import { protectingWorkflows } from "../worker/guard/workflow-files.js";
import type { IssueJob, Job, OnIssue, Progress } from "./job.js";
import { recipeWarning } from "./recipe-warning.js";
import { type AgentServices, type ModelServices, NO_MODEL, type TestbedServices } from "./services.js";
import { openTestbed, type TestbedRequest } from "./testbed.js";

/**
 * The checkout stage. It fetches a branch, and records the run's terms as the journal's `start` event.
 * A resumed run stays on the commit that it began with.
 */
export async function checkOut(
  { forge, lease, config, tuned, issue, branch }: Job & Partial<OnIssue>,
  { journal }: Pick<Progress, "journal">,
  baseBranch = config.base_branch,
): Promise<Checkout> {
  const latest = await forge.checkout(baseBranch, lease.signal);
  const { base } = await journal.step("start", "start", async () => ({
    base: { branch: latest.branch, commit: latest.commit },
    config,
    tuned,
    issue,
    branch,
  }));
  return { ...latest, ...base };
}

/** The environment stage, for the judge alone. It needs no issue and, without `repair`, no model. */
export async function setUpTestbed(
  services: TestbedServices,
  { lease, config }: Pick<Job, "lease" | "config">,
  { journal, update, note }: Pick<Progress, "journal" | "update" | "note">,
  checkout: Checkout,
  repair?: TestbedRequest["repair"],
): Promise<Testbed> {
  update({ stage: "environment", base: { branch: checkout.branch, commit: checkout.commit } });
  const testbed = await openTestbed(services, {
    name: lease.run.trigger.repository,
    checkout,
    config,
    journal,
    signal: lease.signal,
    workedMs: () => lease.workedMs,
    repair,
  });
  note(...testbed.environment.notes.map((markdown) => ({ kind: "set-up" as const, markdown })));
  return testbed;
}

/** The environment stage, for agents. A model repairs a set-up that fails. */
export async function setUpForAgents(
  services: AgentServices,
  job: Job & Pick<OnIssue, "steering">,
  progress: Progress,
  checkout: Checkout,
): Promise<Omit<RunContext, "issue">> {
  const config = await protectingWorkflows(job.config, checkout);
  const talk = modelContext(services, { ...job, config }, progress);
  const testbed = await setUpTestbed(services, job, progress, checkout, (request) => repairSetup(talk, request));
  const warning = recipeWarning(testbed.environment.recipe);
  if (warning) await progress.warn(warning);
  return { ...talk, ...testbed };
}

/** The same, for a job on one issue. */
export async function setUp(
  services: AgentServices,
  job: IssueJob,
  progress: Progress,
  checkout: Checkout,
): Promise<RunContext> {
  return { ...(await setUpForAgents(services, job, progress, checkout)), issue: job.issue };
}

/** What a conversation needs. A job that only sometimes needs a model calls this once it knows that it does. */
export function modelContext(
  services: ModelServices,
  job: Job & Pick<OnIssue, "steering">,
  { journal, waiting }: Pick<Progress, "journal" | "waiting">,
): ModelContext {
  const { model, syntax, documents } = services;
  const { config, steering, lease } = job;
  return {
    config,
    model,
    defaultModel: modelOf(services, job),
    journal,
    ledger: new Ledger(lease.run, config.budget, model),
    syntax,
    documents,
    signal: lease.signal,
    steering,
    waiting,
  };
}

export function modelOf({ defaultModel }: Pick<ModelServices, "defaultModel">, { config }: Job): string {
  const model = config.model ?? defaultModel;
  if (!model) throw new Outage(NO_MODEL, { of: "repository", needsMending: true });
  return model;
}
