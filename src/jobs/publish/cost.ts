import { posix } from "node:path";
import type { Config } from "../../core/config/schema.js";
import { spendOf } from "../../core/ledger.js";
import { bullets, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { CostStatement, LedgerEntry } from "../../core/ports/ledger-book.js";
import type { TunedInForce } from "../../core/ports/tuning-store.js";
import { count, dollars, duration } from "../../core/text.js";
import { asYamlLines } from "../tune/values.js";

export interface Bill {
  statement: CostStatement;
  config: Config;
  tuned?: TunedInForce;
  workedMs: number;
  replayed: boolean;
  followUp: boolean;
  /** A call is refused by its worst case, so a cap can stop a run that has used little of it. */
  wasCapped?: boolean;
  priceIsEstimate?(model: string): boolean;
}

const figure = (amount: number): string => amount.toLocaleString("en-US");
const money = (usd: number | null): string => (usd === null ? "unknown" : dollars(usd));

function groups(entries: LedgerEntry[], keyOf: (entry: LedgerEntry) => string): LedgerEntry[][] {
  return [...new Set(entries.map(keyOf))].map((key) => entries.filter((entry) => keyOf(entry) === key));
}

function usageRow(who: string, model: string, entries: LedgerEntry[]): string[] {
  const { calls, inputTokens, cachedTokens, outputTokens, ms, usd } = spendOf(entries);
  return [who, model, ...[calls, inputTokens, cachedTokens, outputTokens].map(figure), duration(ms), money(usd)];
}

function usageTable(entries: LedgerEntry[]): string {
  const rows = groups(entries, ({ agent, model }) => `${agent} ${model}`).map((group) =>
    usageRow(group[0]?.agent ?? "", code(group[0]?.model ?? ""), group),
  );
  const headings = [
    "Agent",
    "Model",
    ">Calls",
    ">Input tokens",
    ">Of which cached",
    ">Output tokens",
    ">Time",
    ">Cost",
  ];
  return table(headings, [...rows, usageRow("**Total**", "", entries)]);
}

/** What each of the agent's conversations took. A retried call keeps its path, and is no new step. */
export function stepsOf(agent: string, entries: LedgerEntry[]): number[] {
  const conversations = groups(
    entries.filter((entry) => entry.agent === agent),
    ({ path }) => posix.dirname(path),
  );
  return conversations.map((calls) => new Set(calls.map(({ path }) => path)).size);
}

/** A cap is worth a look once this share of it is used. */
const NEARLY = 0.8;

interface CapUse {
  name: string;
  key: string;
  /** Null for money, when a price is unknown. */
  used: number | null;
  limit: number;
  spell(amount: number): string;
  spelledLimit?: string;
}

function capsOf({ statement: { totals, entries }, config, workedMs, followUp }: Bill, priced: boolean): CapUse[] {
  const { budget, agents, pipeline } = config;
  const usd = (name: string, used: number, key: "usd_per_issue" | "usd_per_day" | "usd_per_month"): CapUse => ({
    name,
    key: `budget.${key}`,
    used: priced ? used : null,
    limit: budget[key],
    spell: dollars,
  });
  const steps = (name: string, agent: string, role: "reporter" | "fixer"): CapUse => ({
    name,
    key: `agents.${role}.steps`,
    used: Math.max(0, ...stepsOf(agent, entries)),
    limit: agents[role].steps,
    spell: figure,
  });
  const caps: CapUse[] = [
    usd("This run", totals.runUsd, "usd_per_issue"),
    usd("Today (UTC)", totals.dayUsd, "usd_per_day"),
    usd("This month", totals.monthUsd, "usd_per_month"),
    { name: "Tokens", key: "budget.tokens", used: totals.runTokens, limit: budget.tokens, spell: figure },
    {
      name: "Time",
      key: "budget.minutes",
      used: workedMs,
      limit: budget.minutes * 60_000,
      spell: duration,
      spelledLimit: `${budget.minutes} min`,
    },
  ];
  if (followUp) return [...caps, steps("Steps", "follow-up", "fixer")];
  // Agentless takes a fixed number of samples, so steps are no cap that it meets.
  if (pipeline !== "two-agent") return caps;
  return [...caps, steps("Reporter's steps", "reporter", "reporter"), steps("Fixer's steps", "fixer", "fixer")];
}

/** Folded away, unless a cap was nearly reached or stopped the run. */
function capTable(bill: Bill, priced: boolean): string {
  const caps = capsOf(bill, priced);
  const shown = table(
    ["Cap", ">Used", ">Limit", "Key in `.github/fix-me.yml`"],
    caps.map(({ name, key, used, limit, spell, spelledLimit }) => [
      name,
      used === null ? "unknown" : spell(used),
      spelledLimit ?? spell(limit),
      code(key),
    ]),
  );
  const isNear = caps.some(({ used, limit }) => used !== null && used >= NEARLY * limit);
  return isNear || bill.wasCapped ? shown : folded("Caps", shown);
}

function remarks({ statement: { entries, earlierUsd }, replayed, tuned, priceIsEstimate }: Bill): string[] {
  const unpriced = [...new Set(entries.filter(({ usd }) => usd === null).map(({ model }) => code(model)))];
  const estimates = entries.filter((entry) => entry.estimated);
  const unlisted = [...new Set(estimates.map(({ model }) => model))].filter((model) => priceIsEstimate?.(model));
  const estimated = estimates.filter(({ model }) => !unlisted.includes(model)).length;
  const searching = entries.filter(({ path }) => /^(search|attempt\/(?!1\/)\d+)\//.test(path));
  return [
    replayed && "This was a replay: these are the recording's figures, and nothing was spent.",
    unpriced.length > 0 &&
      `The price of ${unpriced.join(" and ")} is unknown, so \`budget.tokens\` is the cap that binds. The operator can set \`LLM_INPUT_PRICE\` and \`LLM_OUTPUT_PRICE\`.`,
    unlisted.length > 0 &&
      `The cost is an estimate. The price table lacks ${unlisted.map((model) => code(model)).join(" and ")}, so each token counts at its provider's dearest rate. The operator can set \`LLM_INPUT_PRICE\` and \`LLM_OUTPUT_PRICE\`.`,
    estimated > 0 &&
      `An estimate stands for ${count(estimated, "call")} whose usage the provider never reported: the most that could have been charged.`,
    searching.length > 0 &&
      `The search after the first attempt took ${searching.length} of the ${count(entries.length, "call")}, and its cost was ${money(spendOf(searching).usd)}.`,
    earlierUsd > 0 && `Earlier runs on this issue cost ${dollars(earlierUsd)}.`,
    tuned &&
      `Tuned for this repository (version ${tuned.version}): ${asYamlLines(tuned.values)
        .map((line) => code(line))
        .join(", ")}. A key that you set in \`.github/fix-me.yml\` wins.`,
  ].filter((line) => typeof line === "string");
}

export function renderCost(bill: Bill): string {
  const { entries, earlierUsd } = bill.statement;
  const { usd } = spendOf(entries);
  return paragraphs(
    bill.followUp
      ? `### Cost: ${money(usd === null ? null : usd + earlierUsd)} so far\n\nThe latest follow-up cost ${money(usd)}.`
      : `### Cost: ${money(usd)}`,
    entries.length > 0 ? usageTable(entries) : "No model was called.",
    capTable(bill, usd !== null),
    bullets(remarks(bill)),
  );
}
