import type { RunFilter, RunSummary } from "../../core/ports/records.js";
import { shortName } from "../../core/run.js";
import { addressOf } from "./address.js";

/** Each is undefined for a run that is not on GitHub. */
export interface GitHubLinks {
  issue(number: number | null | undefined): string | undefined;
  /** `url` is the one that GitHub gave, if any. */
  pull(number: number, url?: string): string | undefined;
  commit(hash: string): string | undefined;
}

const dayOf = (at: number): string => new Date(at).toISOString().slice(0, 10);

/** The list of the runs that a filter selects. Its period must be of whole days. */
export function runsAddress({ from, to, words, ...same }: RunFilter): string {
  return addressOf("/", { ...same, q: words?.join(" "), from: from && dayOf(from), to: to && dayOf(to - 1) });
}

export function titleOf({ title, trigger }: Partial<RunSummary>): string {
  if (title) return title;
  if (trigger && "pull" in trigger) return `Pull request #${trigger.pull}`;
  return trigger?.issue ? `#${trigger.issue}` : "Run from the command line";
}

export function placeOf({ repository = "", trigger }: Partial<RunSummary>): string {
  return shortName(repository) + (trigger?.issue ? `#${trigger.issue}` : "");
}

export function isOnGitHub({ trigger }: Partial<RunSummary>): boolean {
  return trigger !== undefined && (trigger.kind !== "command-line" || trigger.github !== undefined);
}

export function gitHubLinks(run: Partial<RunSummary>, github: URL | null): GitHubLinks {
  const repository = github && isOnGitHub(run) && run.repository?.split("/").map(encodeURIComponent).join("/");
  const under = (part: string, name: string | number | null | undefined): string | undefined =>
    repository && name ? `${github.origin}/${repository}/${part}/${encodeURIComponent(name)}` : undefined;
  return {
    issue: (number) => under("issues", number),
    pull: (number, url = "") => under("pull", number) ?? (/^https?:\/\//.test(url) ? url : undefined),
    commit: (hash) => under("commit", hash),
  };
}
