import { unlessRefused } from "./faults.js";
import type { GitHubProject } from "./project.js";

/** `perhaps`: the branch is protected, and GitHub does not say how. */
export type Demand = "yes" | "perhaps" | "no";

interface UpdateRule {
  repository: { ref: { refUpdateRule: { requiresSignatures: boolean } | null } | null } | null;
}

// REST shows a classic protection's rules only to admins.
const UPDATE_RULE = `query UpdateRule($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } }
}`;

/** What rulesets demand of a branch, which need not exist. */
export async function rulesOn(
  { account, name }: GitHubProject,
  branch: string,
): Promise<{ type: string; ruleset_id?: number }[]> {
  const rules = await account.api.rest.repos.getBranchRules({ ...name, branch, per_page: 100 }).catch(unlessRefused);
  return Array.isArray(rules?.data) ? rules.data : [];
}

/** An unsigned commit could not be merged into a base that demands signatures, even where it could be pushed. */
export async function demandsSignatures(project: GitHubProject, branch: string, base: string): Promise<Demand> {
  const { account, name } = project;
  const rules = await Promise.all([branch, base].map((each) => rulesOn(project, each)));
  if (rules.flat().some(({ type }) => type === "required_signatures")) return "yes";

  const target = await account.api.rest.repos.getBranch({ ...name, branch: base }).catch(unlessRefused);
  if (!target?.data.protected) return "no";
  const answer = await account.api
    .graphql<UpdateRule>(UPDATE_RULE, { ...name, ref: `refs/heads/${base}` })
    .catch(unlessRefused);
  const rule = answer?.repository?.ref?.refUpdateRule;
  if (rule) return rule.requiresSignatures ? "yes" : "no";
  // A ruleset alone makes a branch `protected` too.
  return target.data.protection?.enabled === false && rules[1]?.length ? "no" : "perhaps";
}
