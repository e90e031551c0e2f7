import { ConfigError, type ConfigFile, parseConfigFile, resolveConfig } from "../core/config/file.js";
import type { Config } from "../core/config/schema.js";
import type { Issue } from "../core/issue.js";
import type { JournalEvent } from "../core/journal.js";
import { paragraphs } from "../core/markdown/layout.js";
import { block } from "../core/markdown/safe.js";
import type { Forge } from "../core/ports/forge.js";
import type { LabelTrigger } from "../core/run.js";
import { withdrawal } from "./publish/deliver.js";
import { STATUS_KEY } from "./publish/status.js";

export type Admission =
  /** `withdrawn` says why the run is already unwanted, if it is. */
  | { kind: "admitted"; config: Config; issue: Issue; withdrawn: string | null }
  | { kind: "ignored" }
  | { kind: "misconfigured" };

/** Decides whether a label starts a run. Nothing is posted, and nothing spent, for a stranger or for another label. */
export async function admit(forge: Forge, trigger: LabelTrigger, past: JournalEvent[]): Promise<Admission> {
  const begun = past.find(({ kind }) => kind === "start")?.data as { config: Config; issue: Issue } | undefined;
  if (begun)
    return {
      kind: "admitted",
      config: resolveConfig(begun.config),
      issue: begun.issue,
      withdrawn: withdrawal(await forge.readIssue(), trigger),
    };

  const files = await forge.readConfigFiles();
  const config = configIn(files);
  const label = config instanceof ConfigError ? likelyLabel(files) : config.label;
  if (label.toLowerCase() !== trigger.label.toLowerCase() || !(await forge.mayWrite(trigger.sender)))
    return { kind: "ignored" };

  if (config instanceof ConfigError) {
    const next =
      "**Next:** mend it on the default branch (`fix-me config FILE` checks it), then remove the label and add it again. Nothing was spent.";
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
  const issue = {
    number: now.number,
    author: now.author,
    comments: now.comments,
    title: trigger.title,
    body: trigger.body,
  };
  return { kind: "admitted", config, issue, withdrawn: withdrawal(now, trigger) };
}

function configIn(files: ConfigFile[]): Config | ConfigError {
  try {
    return resolveConfig(...files.map(parseConfigFile));
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}

/** A file with an error elsewhere still says which label should be told of it. */
function likelyLabel(files: ConfigFile[]): string {
  const config = configIn(files.map((file) => ({ ...file, text: /^\uFEFF?label:.*/m.exec(file.text)?.[0] ?? "" })));
  return (config instanceof ConfigError ? resolveConfig() : config).label;
}
