import { APP } from "./credentials.js";
import type { HostedRepository } from "./repository.js";
import { checkRunJson, statusEventJson, workflowRunJson } from "./shapes/ci.js";
import type { Delivery } from "./webhooks.js";

export interface CheckRun {
  id: number;
  app: { id: number; slug: string };
  commit: string;
  name: string;
  /** Null while it runs. */
  conclusion: string | null;
  title: string | null;
  summary: string | null;
  annotations: { path: string; line: number; message: string }[];
  externalId: string;
  log: string | null;
  at: string;
}

export interface CommitStatus {
  id: number;
  commit: string;
  context: string;
  state: "pending" | "success" | "failure" | "error";
  description: string | null;
  at: string;
}

export interface WorkflowRun {
  event: "push" | "pull_request";
  branch: string;
  commit: string;
}

export type Job = { name: string; conclusion: string | null; log?: string };

const ACTIONS = { id: 15368, slug: "github-actions" };
const SKIP = /\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|\n\n\n(.+\n)*skip-checks: ?true\s*$/i;

/** A repository's workflows, check runs and commit statuses. */
export class HostedCi {
  /** What a workflow `on: [push, pull_request]` would have been started for. */
  readonly started: WorkflowRun[] = [];
  readonly checkRuns: CheckRun[] = [];
  readonly statuses: CommitStatus[] = [];
  /** The commits on which a workflow is waiting to start, and so has no check run yet. */
  readonly queued: string[] = [];
  /** The latest run of the one other workflow, by commit. Its conclusion is null while it runs. */
  readonly workflows = new Map<string, { first: CheckRun; conclusion: string | null }>();

  constructor(private readonly repository: HostedRepository) {}

  /** The newest check run of each App and name on a commit, as GitHub shows them. */
  latest(commit: string): CheckRun[] {
    const runs = this.checkRuns.filter((run) => run.commit === commit);
    return [...new Map(runs.map((run) => [`${run.app.id} ${run.name}`, run])).values()];
  }

  /** Fix-Me's own, of those. */
  checksOn(commit: string): CheckRun[] {
    return this.latest(commit).filter(({ app }) => app.id === APP.id);
  }

  /** Actions jobs end one by one, and then their workflow, unless one has a null conclusion and so is still running. */
  async finish(commit: string, ...jobs: Job[]): Promise<Delivery[]> {
    const runs = jobs.map(({ name, log = "" }) => this.add({ app: ACTIONS, commit, name, log }));
    const deliveries: Delivery[] = [];
    for (const [index, run] of runs.entries()) {
      run.conclusion = jobs[index]?.conclusion ?? null;
      if (run.conclusion) deliveries.push(await this.announceRun(run));
    }
    const [first] = runs;
    if (first) this.workflows.set(commit, { first, conclusion: null });
    if (first && runs.every(({ conclusion }) => conclusion)) {
      const failed = runs.find(({ conclusion }) => !["success", "skipped", "neutral"].includes(conclusion ?? ""));
      const conclusion = failed?.conclusion ?? "success";
      this.workflows.set(commit, { first, conclusion });
      const workflow_run = workflowRunJson(this.repository, first, conclusion);
      deliveries.push(
        await this.repository.announce("workflow_run", this.senderOf(first), {
          action: "completed",
          workflow: null,
          workflow_run,
        }),
      );
    }
    return deliveries;
  }

  /** CI outside Actions reports. */
  status(
    commit: string,
    report: Pick<CommitStatus, "context" | "state"> & { description?: string },
  ): Promise<Delivery> {
    const { repository } = this;
    const status = {
      id: repository.github.nextId(),
      commit,
      description: null,
      ...report,
      at: repository.github.stamp(),
    };
    this.statuses.push(status);
    return repository.announce("status", "builder", statusEventJson(repository, status));
  }

  add(fields: Pick<CheckRun, "app" | "commit" | "name"> & Partial<CheckRun>): CheckRun {
    const { github } = this.repository;
    const blank = { conclusion: null, title: null, summary: null, annotations: [], externalId: "", log: null };
    const run = { id: github.nextId(), at: github.stamp(), ...blank, ...fields };
    this.checkRuns.push(run);
    return run;
  }

  announceRun(run: CheckRun): Promise<Delivery> {
    const payload = { action: "completed", check_run: checkRunJson(this.repository, run) };
    return this.repository.announce("check_run", this.senderOf(run), payload);
  }

  /** A marker holds a push from any of its new commits, and a pull request from its head alone. */
  trigger(run: WorkflowRun, known: string[] = []): void {
    const range = run.event === "push" ? [run.commit, "--not", ...known] : ["-1", run.commit];
    const messages = this.repository.git("log", "-z", "--format=%B", ...range).split("\0");
    if (!messages.some((message) => SKIP.test(message))) this.started.push(run);
  }

  /** A check's events are credited to whoever pushed the commit, which is often Fix-Me itself. */
  private senderOf({ commit }: CheckRun): string {
    return this.repository.pushes.findLast(({ after }) => after === commit)?.by ?? APP.login;
  }
}
