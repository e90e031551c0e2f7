import type { Question } from "../question.js";
import type { GitHubTrigger } from "../run.js";
import type { ListedEnding } from "./records.js";

/** A run, as the backlog lists it. */
export interface BacklogRun {
  id: string;
  /** The name of its kind of job. */
  kind: string;
  trigger: GitHubTrigger;
  /** `parked`: it waits out an outage. */
  status: ListedEnding | "running" | "waiting" | "parked";
}

/** What the store knows of a repository's work, for those who talk to Fix-Me there. */
export interface Backlog {
  /** What the latest run on an issue or a pull request asked, unless it has been answered or withdrawn since. */
  openQuestion(where: { repository: string; issue: number }): Promise<(Question & { trigger: GitHubTrigger }) | null>;
  /** Whether the run that last replied in a review's thread has been stopped since. `issue` is what it is filed under. */
  isWithdrawnIn(where: { repository: string; issue: number }, thread: number): Promise<boolean>;
  /** Whether an answer has resumed a fix on this issue, which has yet to reach its ending. */
  isResuming(where: { repository: string; issue: number }): Promise<boolean>;
  /** Whether a follow-up was ever taken up on this pull request. Only then can a thread hold a question. */
  hasFollowedUp(where: { repository: string; issue: number }): Promise<boolean>;
  /** The runs that wait or are under way, oldest first. */
  unfinished(repository: string): Promise<BacklogRun[]>;
  /** The last run with an outcome for each issue and pull request, newest first, where it ended in one of these ways. */
  lastEnded(repository: string, outcomes: ListedEnding[], limit: number): Promise<BacklogRun[]>;
  /** Whether another such run has been queued on the same issue or pull request since this one. */
  isSuperseded(run: string): Promise<boolean>;
  /** The runs that the repository's removal from the App ended, where no other has followed. */
  cutOff(repository: string): Promise<{ id: string; trigger: GitHubTrigger }[]>;
  /** Whether news has come of a push to a pull request after that moment. */
  wasPushedAfter(where: { repository: string; issue: number }, at: number): Promise<boolean>;
}
