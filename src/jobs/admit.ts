import { type Command, parseCommand, USAGE } from "../core/command.js";
import { ConfigError, type ConfigFile, type ConfigLayer, parseConfigFile, resolveConfig } from "../core/config/file.js";
import type { Issue } from "../core/issue.js";
import type { JournalEvent } from "../core/journal.js";
import { paragraphs } from "../core/markdown/layout.js";
import { block, code } from "../core/markdown/safe.js";
import type { Forge } from "../core/ports/forge.js";
import { branchFor, type GitHubTrigger, withdrawal } from "../core/run.js";
import type { TunedVersion } from "../core/tuned.js";
import { AGAIN } from "./publish/comment.js";
import { STATUS_KEY } from "./publish/status.js";
import type { Terms } from "./resolve.js";
import { type Settings, settingsOf, UNTUNED } from "./tune/tuned.js";

export type Admission =
  /** `withdrawn` says why the run is already unwanted, if it is. */
  { kind: "admitted"; terms: Terms; withdrawn: string | null } | { kind: "ignored" } | { kind: "misconfigured" };

const PLAIN_RUN: Command = { kind: "retry", base: null, settings: {} };

/** Decides whether a trigger starts a run. Nothing is posted, and nothing spent, for a stranger or for another label. */
export async function admit(
  forge: Forge,
  trigger: GitHubTrigger,
  past: JournalEvent[],
  tuned: TunedVersion,
): Promise<Admission> {
  // A resumed run keeps the settings and the text that it began with.
  const begun = past.find(({ kind }) => kind === "start")?.data as Terms | undefined;
  if (begun) {
    const terms = { config: resolveConfig(begun.config), tuned: begun.tuned, issue: begun.issue, branch: begun.branch };
    return { kind: "admitted", terms, withdrawn: withdrawal(await forge.readIssue(), trigger) };
  }

  const files = await forge.readConfigFiles().catch(asFault);
  if (
    trigger.kind === "label" &&
    labelIn(files instanceof ConfigError ? [] : files).toLowerCase() !== trigger.label.toLowerCase()
  )
    return { kind: "ignored" };
  if (!(await forge.mayWrite(trigger.sender))) return { kind: "ignored" };

  const command = trigger.kind === "comment" ? parseCommand(trigger.command) : PLAIN_RUN;
  if (command.kind === "mistyped") {
    const body = `Fix-Me did not understand that, and did nothing. It takes ${code(USAGE)}. A hint for it can go on the lines below.`;
    await forge.ensureComment({ key: `reply-${trigger.delivery}`, body });
    return { kind: "ignored" };
  }
  const settings = files instanceof ConfigError ? files : settingsIn(files, tuned, command.settings);
  if (settings instanceof ConfigError) {
    const next = `**Next:** mend it on the default branch (\`fix-me config FILE\` checks it), then ${AGAIN}. Nothing was spent.`;
    const body = paragraphs(
      "**Fix-Me did not start,** because its settings have an error.",
      block(settings.message, 8000),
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
    terms: { ...settings, issue, branch: branchFor(issue, command.base) },
    withdrawn: withdrawal(now, trigger),
  };
}

function settingsIn(files: ConfigFile[], tuned = UNTUNED, options: ConfigLayer = {}): Settings | ConfigError {
  try {
    return settingsOf(tuned, [...files.map(parseConfigFile), options]);
  } catch (error) {
    return asFault(error);
  }
}

function asFault(error: unknown): ConfigError {
  if (error instanceof ConfigError) return error;
  throw error;
}

/** A file with an error elsewhere still says which label should be told of it. */
function labelIn(files: ConfigFile[]): string {
  const labelLines = files.map((file) => ({ ...file, text: /^\uFEFF?label:.*/m.exec(file.text)?.[0] ?? "" }));
  const readable = [settingsIn(files), settingsIn(labelLines)].find(
    (settings): settings is Settings => !(settings instanceof ConfigError),
  );
  return (readable?.config ?? resolveConfig()).label;
}
