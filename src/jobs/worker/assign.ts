import { commandIn } from "../../core/command.js";
import { parseConfigFile, resolveConfig } from "../../core/config/file.js";
import type { Config } from "../../core/config/schema.js";
import type { Issue, IssueComment, IssueState } from "../../core/issue.js";
import type { JournalEvent } from "../../core/journal.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import { branchFor, type GitHubTrigger, isSameBranch, withdrawal } from "../../core/run.js";
import type { FollowUpJob } from "../follow-up/record.js";
import { deservesFollowUp, pullToFollow } from "../follow-up/triage.js";
import { type Job, termsIn } from "../run/execute.js";
import { steering } from "../run/steering.js";
import { withMends } from "../run/waiting/mended-settings.js";
import { type Admission, admit, optionsOf, type Refusal, settingsFor } from "./admit.js";
import type { JobDeps } from "./job-deps.js";
import type { Lease } from "./lease.js";

/** A first run on an issue's branch, or a follow-up on its pull request. */
export type Assignment = { branch: string } & (Job | FollowUpJob);

export type Assigned =
  /** `withdrawn` says why the run is no longer wanted, if it is not. */
  { kind: "assigned"; job: Assignment; withdrawn: string | null } | { kind: "unwanted" } | Refusal;

/** Reads from GitHub all that a run starts from. */
export async function assign(
  deps: JobDeps,
  forge: Collaboration,
  lease: Lease<GitHubTrigger>,
  past: JournalEvent[],
): Promise<Assigned> {
  const { trigger } = lease.run;
  const begun = termsIn(past);
  const admission: Admission = begun
    ? { kind: "admitted", config: await resumedConfig(deps, forge, trigger, begun.config, past), tuned: begun.tuned }
    : await admit(deps, forge, trigger);
  if (admission.kind === "refused") return admission;

  const now = await forge.readIssue();
  const withdrawn = withdrawal(now, trigger);
  if (!now && !begun && withdrawn) return { kind: "unwanted" };
  const issue = begun?.issue ?? deps.services.secrets.hideIn(issueFor(trigger, now));
  const { config, tuned } = admission;
  const branch = begun?.branch ?? (await branchOn(forge, issue, optionsOf(trigger).base));
  const job = { config, tuned, issue, branch, lease, past, forge, steering: steering(lease.run, forge, issue) };

  const pull =
    "pull" in trigger
      ? await forge.readPullRequest(trigger.pull)
      : await pullToFollow(forge, branch, past, lease.signal);
  if (!pull) return "pull" in trigger ? { kind: "unwanted" } : { kind: "assigned", job, withdrawn };
  const followed = { ...job, pull, branch: pull.branch };
  const closed = pull.state !== "open" && past.length === 0 ? `the pull request was ${pull.state}` : null;
  if ("pull" in trigger && !closed && !(await deservesFollowUp(followed))) return { kind: "unwanted" };
  return { kind: "assigned", job: followed, withdrawn: withdrawn ?? closed };
}

async function resumedConfig(
  deps: JobDeps,
  forge: Collaboration,
  trigger: GitHubTrigger,
  begun: Config,
  past: JournalEvent[],
): Promise<Config> {
  const config = await withMends(resolveConfig(begun), past, async () => {
    const current = await settingsFor(deps, forge, trigger);
    return current.kind === "admitted" ? current.config : null;
  });
  return deps.services.rules.bind(config);
}

/** Naming the base that a plain run would fix opens no second pull request, now or when the label is added later. */
async function branchOn(forge: Collaboration, issue: Issue, base: string | null): Promise<string> {
  const usual = branchFor(issue);
  if (base === null) return usual;
  const named = branchFor(issue, base);
  // The settings may have changed since either pull request was opened.
  const open = await forge.openPullRequests();
  const onUsual = open.find(({ branch }) => isSameBranch(branch, usual));
  if (onUsual) return onUsual.base === base ? usual : named;
  if (open.some(({ branch }) => isSameBranch(branch, named))) return named;
  const { base_branch } = resolveConfig(...(await forge.readConfigFiles()).map(parseConfigFile));
  return base === (base_branch ?? (await forge.defaultBranch())) ? usual : named;
}

/** The text that the sender saw. Their instructions come last, where no number of comments can crowd them out. */
function issueFor(trigger: GitHubTrigger, now: IssueState | null): Issue {
  const { title = "", body = "" } = "title" in trigger ? trigger : (now ?? {});
  const asked = trigger.kind === "comment" ? [{ author: trigger.sender, body: trigger.text, trusted: true }] : [];
  const others = (now?.comments ?? []).filter(
    (comment) => !asked.some((own) => own.author === comment.author && own.body === comment.body),
  );
  const comments = [...others, ...asked].flatMap(withoutCommand);
  return { number: trigger.issue, author: now?.author ?? null, title, body, comments };
}

/** Of a command only the instructions are left, so that a bare retry finds the issue unchanged. */
function withoutCommand(comment: IssueComment): IssueComment[] {
  const command = commandIn(comment.body);
  if (!command) return [comment];
  return command.kind === "run" && command.instructions ? [{ ...comment, body: command.instructions }] : [];
}
