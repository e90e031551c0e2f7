import { type Command, type CommandSpec, commandIn, type RunOptions } from "../../core/command.js";
import {
  ConfigError,
  type ConfigFile,
  type ConfigLayer,
  parseConfigFile,
  resolveConfig,
  withProposed,
} from "../../core/config/file.js";
import type { Budget } from "../../core/config/schema.js";
import { Outage } from "../../core/errors.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { block } from "../../core/markdown/safe.js";
import type { CollaborationReads, PullRequestState } from "../../core/ports/collaboration.js";
import type { ForgeReads } from "../../core/ports/forge.js";
import { type GitHubTrigger, type Trigger, wasAsked } from "../../core/run.js";
import { dollars } from "../../core/text.js";
import { currentVersion, type Settings, settingsOf } from "../tune/values.js";
import type { Rules } from "./guard/rules.js";
import type { JobDeps } from "./job-deps.js";

/** Why a maintainer's request is not carried out. `body` is the one reply. */
export interface RefusedRequest {
  kind: "refused";
  outcome: "error" | "over_budget" | "answered";
  body: string;
  /** Present when a settings file is at fault. A run then waits for its mend instead. */
  outage?: Outage;
}

/** Turns down a request that makes no sense where it was given. */
export function refusal(body: string): RefusedRequest {
  return { kind: "refused", outcome: "answered", body };
}

/** The `screen` of a command that makes no sense on a pull request. */
export function onIssuesOnly(verb: string) {
  return async (
    _: JobDeps,
    { pull }: { pull: PullRequestState | null },
  ): Promise<{ refusal: RefusedRequest | null }> => ({
    refusal: pull && refusal(`\`/fix-me ${verb}\` works on an issue, so comment it there. Nothing was spent.`),
  });
}

export type Admission = ({ kind: "admitted" } & Settings) | RefusedRequest;

/** False for a stranger's request and for another label. Nothing is posted or spent for those. */
export async function isForFixMe(forge: ForgeReads, trigger: GitHubTrigger): Promise<boolean> {
  if (!wasAsked(trigger) || trigger.kind === "pull-ready") return true;
  // The issue's author may answer a question. The fix's own screening checks who did.
  if (trigger.kind === "comment" && trigger.isAnswer && !trigger.resumes) return true;
  if (trigger.kind === "label" && (await labelOf(forge)).toLowerCase() !== trigger.label.toLowerCase()) return false;
  return forge.mayWrite(trigger.sender);
}

export function commandOf(trigger: Trigger, specs: CommandSpec[]): Command | null {
  const verb = trigger.kind === "comment" && trigger.resumes?.verb;
  if (verb) return { kind: "verb", verb, argument: null, given: {}, budget: null, base: null };
  // An answer goes on in a maintainer's name, and may hold what the issue's author has since written in the issue.
  if ("isAnswer" in trigger && trigger.isAnswer) return null;
  return "text" in trigger ? commandIn(trigger.text, specs) : null;
}

export function optionsOf(trigger: GitHubTrigger, command: Command | null): RunOptions {
  if (trigger.kind === "comment" && trigger.resumes) return { budget: trigger.resumes.usd, base: trigger.resumes.base };
  const { budget = null, base = null } = command && "base" in command ? command : {};
  return { budget: budget ?? (trigger.kind === "review" ? (trigger.budget ?? null) : null), base };
}

type SettingsReader = Pick<CollaborationReads, "proposedConfig"> & ForgeReads;

/** The commit of a pull request whose settings a maintainer has asked to try, in place of the default branch's. */
export function proposalIn(trigger: Trigger): { pull: number; commit: string } | null {
  return trigger.kind === "pull-comment" && trigger.settingsAt
    ? { pull: trigger.pull, commit: trigger.settingsAt }
    : null;
}

async function filesFor(forge: SettingsReader, trigger: GitHubTrigger): Promise<ConfigFile[]> {
  const proposal = proposalIn(trigger);
  const proposed = proposal && (await forge.proposedConfig(proposal.pull, proposal.commit));
  const files = await forge.readConfigFiles();
  return proposed ? withProposed(files, proposed) : files;
}

/** The final settings: tuned values, the files and the command's options, under the operator's ceilings. */
export async function settingsFor(
  { store, services, commands }: JobDeps,
  forge: SettingsReader,
  trigger: GitHubTrigger,
): Promise<Admission> {
  const { budget, base } = optionsOf(trigger, commandOf(trigger, commands));
  const tokens = trigger.kind === "comment" && trigger.resumes && { tokens: trigger.resumes.tokens };
  const options: ConfigLayer = {
    ...(budget !== null && { budget: { usd_per_issue: budget, ...tokens } }),
    ...(base !== null && { base_branch: base }),
  };
  const version = await currentVersion(store.tuning, trigger.repository);
  let areFilesSound = false;
  try {
    const files = (await filesFor(forge, trigger)).map(parseConfigFile);
    settingsOf(version, files);
    areFilesSound = true;
    const { config, tuned } = settingsOf(version, [...files, options]);
    return { kind: "admitted", config: services.rules.bind(config), tuned };
  } catch (error) {
    const { message } = asFault(error);
    const body = paragraphs(
      "**Fix-Me did not start,** because its settings have an error.",
      block(message, 8000),
      `**Next:** mend it ${proposalIn(trigger) ? "in this pull request" : "on the default branch"} (\`fix-me config FILE\` checks it), then ask again. Nothing was spent.`,
    );
    const outage = new Outage("The settings have an error.", { of: "settings", needsMending: true, output: message });
    return { kind: "refused", outcome: "error", body, ...(!areFilesSound && { outage }) };
  }
}

/** The settings of a run that may spend, unless its cap could never be honoured. */
export async function admit(deps: JobDeps, forge: SettingsReader, trigger: GitHubTrigger): Promise<Admission> {
  const admission = await settingsFor(deps, forge, trigger);
  if (admission.kind === "refused") return admission;
  const asked = optionsOf(trigger, commandOf(trigger, deps.commands)).budget;
  const cause = whyNever(admission.config.budget, asked, deps.services.rules);
  if (!cause) return admission;
  const body = `**Fix-Me did not start,** and spent nothing. ${cause}`;
  const outage = new Outage(cause, { of: "settings", needsMending: true });
  return { kind: "refused", outcome: "over_budget", body, ...(asked === null && { outage }) };
}

function whyNever(budget: Budget, asked: number | null, rules: Rules): string | null {
  const cap = budget.usd_per_issue;
  if (asked !== null && asked > cap)
    return `Whoever operates it allows a run ${dollars(cap)} at most. Give \`--budget\` no more than that.`;
  const key = (["usd_per_day", "usd_per_month"] as const).find((period) => cap > budget[period]);
  if (!key) return null;
  const lower = asked === null ? "Lower `budget.usd_per_issue`" : "Give a lower `--budget`";
  const raise = rules.isCeiling({ key: `budget.${key}`, limit: budget[key] })
    ? ": whoever operates Fix-Me allows no more"
    : ", or raise that key in `.github/fix-me.yml`";
  return `A run may cost ${dollars(cap)}, and \`budget.${key}\` is only ${dollars(budget[key])}. ${lower}${raise}.`;
}

function asFault(error: unknown): ConfigError {
  if (error instanceof ConfigError) return error;
  throw error;
}

/** The label that starts a run. It is read even from a file with other errors, so that those can be reported. */
export async function labelOf(forge: ForgeReads): Promise<string> {
  const read = await forge.readConfigFiles().catch(asFault);
  const files = read instanceof ConfigError ? [] : read;
  const labelLines = files.map((file) => ({ ...file, text: /^\uFEFF?label:.*/m.exec(file.text)?.[0] ?? "" }));
  for (const readable of [files, labelLines]) {
    try {
      return resolveConfig(...readable.map(parseConfigFile)).label;
    } catch (error) {
      asFault(error);
    }
  }
  return resolveConfig().label;
}
