import { unlessRefused } from "./faults.js";
import { issueAt } from "./issue.js";
import type { GitHubProject } from "./project.js";

/** GitHub creates a label that the repository lacks. No refusal here fails a run. */
export async function addLabels(
  { account, name }: GitHubProject,
  issue_number: number,
  labels: string[],
): Promise<void> {
  if (labels.length > 0)
    await account.api.rest.issues.addLabels({ ...name, issue_number, labels }).catch(unlessRefused);
}

export async function ensureLabel(
  project: GitHubProject,
  number: number,
  wanted: string | null,
  among: string[],
): Promise<void> {
  const issue = await issueAt(project, number).catch(unlessRefused);
  if (!issue) return;
  const present = labelsOf(issue);
  const { issues } = project.account.api.rest;
  for (const name of among.filter((label) => label !== wanted && present.includes(label)))
    await issues.removeLabel({ ...project.name, issue_number: number, name }).catch(unlessRefused);
  if (wanted && !present.includes(wanted)) await addLabels(project, number, [wanted]);
}

export async function isOpen(project: GitHubProject, number: number, label?: string): Promise<boolean> {
  const issue = await issueAt(project, number);
  return issue?.state === "open" && (!label || labelsOf(issue).includes(label.toLowerCase()));
}

/** In small letters, since GitHub ignores a label's case. */
function labelsOf({ labels }: { labels: (string | { name?: string })[] }): string[] {
  return labels.map((label) => (typeof label === "string" ? label : (label.name ?? "")).toLowerCase());
}
