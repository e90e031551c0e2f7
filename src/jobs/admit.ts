import { type Command, parseCommand, USAGE } from "../core/command.js";
import { ConfigError, type ConfigFile, type ConfigLayer, parseConfigFile, resolveConfig } from "../core/config/file.js";
import type { Config } from "../core/config/schema.js";
import type { Issue } from "../core/issue.js";
import type { JournalEvent } from "../core/journal.js";
import { paragraphs } from "../core/markdown/layout.js";
import { block, code } from "../core/markdown/safe.js";
import type { Forge } from "../core/ports/forge.js";
import { branchFor, type GitHubTrigger, withdrawal } from "../core/run.js";
import { AGAIN } from "./publish/comment.js";
import { STATUS_KEY } from "./publish/status.js";
import type { Terms } from "./resolve.js";

export type Admission =
  /** `withdrawn` says why the run is already unwanted, if it is. */
  { kind: "admitted"; terms: Terms; withdrawn: string | null } | { kind: "ignored" } | { kind: "misconfigured" };

const PLAIN_RUN: Command = { kind: "retry", base: null, settings: {} };

/** Decides whether a trigger starts a run. Nothing is posted, and nothing spent, for a stranger or for another label. */
export async function admit(forge: Forge, trigger: GitHubTrigger, past: JournalEvent[]): Promise<Admission> {
  // A resumed run keeps the settings and the text that it began with.
  const begun = past.find(({ kind }) => kind === "start")?.data as Terms | undefined;
  if (begun) {
    const terms = { config: resolveConfig(begun.config), issue: begun.issue, branch: begun.branch };
    return { kind: "admitted", terms, withdrawn: withdrawal(await forge.readIssue(), trigger) };
  }

  const files = await forge.readConfigFiles();
  if (trigger.kind === "label" && labelIn(files).toLowerCase() !== trigger.label.toLowerCase())
    return { kind: "ignored" };
  if (!(await forge.mayWrite(trigger.sender))) return { kind: "ignored" };

  const command = trigger.kind === "comment" ? parseCommand(trigger.command) : PLAIN_RUN;
  if (command.kind === "mistyped") {
    const body = `Fix-Me did not understand that, and did nothing. It takes ${code(USAGE)}. A hint for it can go on the lines below.`;
    await forge.ensureComment({ key: `reply-${trigger.delivery}`, body });
    return { kind: "ignored" };
  }
  const config = configIn(files, command.settings);
  if (config instanceof ConfigError) {
    const next = `**Next:** mend it on the default branch (\`fix-me config FILE\` checks it), then ${AGAIN}. Nothing was spent.`;
    const body = paragraphs(
      "**Fix-Me did not start,** because its settings have an error.",
      block(config.message, 8000),
      next,
    );
    await forge.ensureComment({ key: STATUS_KEY, body });
    return { kind: "misconfigured" };
  }

  const now = await forge.readIssue();
  if (!now) return { kind: "ignored" };
  const issue: Issue = {
    number: now.number,
    author: now.author,
    comments: now.comments,
    title: trigger.title,
    body: trigger.body,
  };
  return {
    kind: "admitted",
    terms: { config, issue, branch: branchFor(issue, command.base) },
    withdrawn: withdrawal(now, trigger),
  };
}

function configIn(files: ConfigFile[], options: ConfigLayer = {}): Config | ConfigError {
  try {
    return resolveConfig(...files.map(parseConfigFile), options);
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}

/** A file with an error elsewhere still says which label should be told of it. */
function labelIn(files: ConfigFile[]): string {
  const labelLines = files.map((file) => ({ ...file, text: /^\uFEFF?label:.*/m.exec(file.text)?.[0] ?? "" }));
  const readable = [configIn(files), configIn(labelLines)].find(
    (config): config is Config => !(config instanceof ConfigError),
  );
  return (readable ?? resolveConfig()).label;
}
