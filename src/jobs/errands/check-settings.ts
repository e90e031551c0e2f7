import { ConfigError, parseConfigFile, refuseUnworkable, withProposed } from "../../core/config/file.js";
import { block } from "../../core/markdown/safe.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Disposition } from "../../core/ports/store.js";
import type { PushTrigger } from "../../core/run.js";
import { count, oneLine } from "../../core/text.js";
import type { QuickKind } from "../kind.js";

export const checkSettingsKind: QuickKind = {
  name: "check-settings",
  lane: "intake",
  takes: ({ kind }) => kind === "pull-push",
  answer: async (_, { forge, trigger }) =>
    trigger.kind === "pull-push" ? checkSettings(forge, trigger) : { kind: "done", outcome: "ignored" },
};

const NAME = "Fix-Me settings";
/** GitHub takes no more in one request. */
const MOST_ANNOTATIONS = 50;

/** Puts a check on a pull request that changes the settings file. Anyone may have written it, so it is never obeyed. */
async function checkSettings(forge: Collaboration, { issue: pull, commit }: PushTrigger): Promise<Disposition> {
  const check = { commit, name: NAME };
  try {
    const file = await forge.proposedConfig(pull, commit);
    if (!file) return { kind: "done", outcome: "ignored" };
    parseConfigFile(file);
    refuseUnworkable(withProposed(await forge.readConfigFiles().catch(noneIfFaulty), file));
    const summary =
      "They take effect once they are on the default branch. To try their set-up and tests first, a maintainer can comment `/fix-me check` here.";
    await forge.ensureCheck({
      ...check,
      conclusion: "success",
      title: "The settings are valid",
      summary,
      annotations: [],
    });
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    await forge.ensureCheck({
      ...check,
      conclusion: "failure",
      title: `The settings have ${count(error.faults.length, "error")}`,
      summary: `Fix-Me would start no run with these settings.\n\n${block(error.message, 8000)}`,
      annotations: error.faults
        .slice(0, MOST_ANNOTATIONS)
        .map(({ line, message }) => ({ path: error.file, line, message: oneLine(message, 500) })),
    });
  }
  return { kind: "done", outcome: "answered" };
}

/** The pull request may be the one that mends the present file. */
function noneIfFaulty(error: unknown): [] {
  if (error instanceof ConfigError) return [];
  throw error;
}
