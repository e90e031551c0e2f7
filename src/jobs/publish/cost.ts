import { posix } from "node:path";
import type { Config } from "../../core/config/schema.js";
import { spendOf } from "../../core/ledger.js";
import { bullets, paragraphs, table } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import type { LedgerEntry, Statement } from "../../core/ports/store.js";
import { count, dollars, duration } from "../../core/text.js";
import type { TunedInForce } from "../../core/tuned.js";
import { spelled } from "../tune/tuned.js";

export interface Bill {
  statement: Statement;
  config: Config;
  tuned?: TunedInForce;
  workedMs: number;
  replayed: boolean;
  followUp: boolean;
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

function capTable(
  { statement: { totals, entries }, config: { budget, agents, pipeline }, workedMs, followUp }: Bill,
  priced: boolean,
): string {
  const used = (usd: number): string => (priced ? dollars(usd) : "unknown");
  const mostSteps = (agent: string): string => figure(Math.max(0, ...stepsOf(agent, entries)));
  const rows = [
    ["This run", used(totals.runUsd), dollars(budget.usd_per_issue), "budget.usd_per_issue"],
    ["Today (UTC)", used(totals.dayUsd), dollars(budget.usd_per_day), "budget.usd_per_day"],
    ["This month", used(totals.monthUsd), dollars(budget.usd_per_month), "budget.usd_per_month"],
    ["Tokens", figure(totals.runTokens), figure(budget.tokens), "budget.tokens"],
    ["Time", duration(workedMs), `${budget.minutes} min`, "budget.minutes"],
  ];
  if (followUp) {
    rows.push(["Steps", mostSteps("follow-up"), figure(agents.fixer.steps), "agents.fixer.steps"]);
  } else if (pipeline === "two-agent") {
    // Agentless takes a fixed number of samples, so steps are no cap that it meets.
    rows.push(
      ["Reporter's steps", mostSteps("reporter"), figure(agents.reporter.steps), "agents.reporter.steps"],
      ["Fixer's steps", mostSteps("fixer"), figure(agents.fixer.steps), "agents.fixer.steps"],
    );
  }
  return table(
    ["Cap", ">Used", ">Limit", "Key in `.github/fix-me.yml`"],
    rows.map((row) => row.with(3, `\`${row[3]}\``)),
  );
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
      `Tuned for this repository (version ${tuned.version}): ${spelled(tuned.values)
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
