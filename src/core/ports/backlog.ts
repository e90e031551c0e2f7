import type { Question } from "../question.js";
import type { GitHubTrigger } from "../run.js";

/** What the store knows of a repository's work, for those who talk to Fix-Me there. */
export interface Backlog {
  /** What the latest run on an issue or a pull request asked, unless it has been answered or withdrawn since. */
  openQuestion(where: { repository: string; issue: number }): Promise<(Question & { trigger: GitHubTrigger }) | null>;
}
