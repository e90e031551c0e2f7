import { type CommandSpec, usageOf } from "../../core/command.js";
import type { Config } from "../../core/config/schema.js";
import { paragraphs, table } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import { dollars } from "../../core/text.js";
import type { QuickKind } from "../kind.js";
import { settingsFor } from "../worker/admit.js";
import { reply } from "../worker/reply.js";
import { errand } from "./errand.js";

export const helpKind = errand(
  {
    verb: "help",
    help: "Shows this.",
    guesses: ["commands", "version", "?", "info", "config", "logs", "ping", "merge", "close", "approve"],
  },
  async (deps, { forge, trigger }) => {
    const settings = await settingsFor(deps, forge, trigger);
    return renderHelp(deps.commands, settings.kind === "admitted" ? settings.config : null);
  },
);

export const mistypedKind: QuickKind = {
  name: "mistyped",
  lane: "intake",
  takes: (_, command) => command?.kind === "mistyped",
  async answer(deps, { forge, trigger, command }) {
    if (command?.kind !== "mistyped") return { kind: "done", outcome: "ignored" };
    if ("comment" in trigger) await forge.react(trigger.comment, "confused");
    const body = `Fix-Me did not understand ${code(command.word, 60)}, and did nothing. ${command.advice} \`/fix-me help\` lists its commands.`;
    await reply(deps, trigger, body);
    return { kind: "done", outcome: "answered" };
  },
};

/** `config` is null when the settings have an error. */
function renderHelp(commands: CommandSpec[], config: Config | null): string {
  const rows = commands.map((command) => [code(usageOf(command)), command.help]);
  return paragraphs(
    "**Fix-Me takes these commands** from people who may write to this repository.",
    table(["Comment", "What it does"], rows),
    "A run and a retry take `--budget USD` and `--base BRANCH`. A plain comment reaches a run that is under way.",
    config &&
      `The ${code(config.label)} label starts a run too. A run may cost ${dollars(config.budget.usd_per_issue)}, and a day ${dollars(config.budget.usd_per_day)}.`,
  );
}
