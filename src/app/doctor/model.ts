import { readEndpoint } from "../../adapters/models/endpoint.js";
import { openaiModel } from "../../adapters/models/model.js";
import { pricing } from "../../adapters/models/pricing.js";
import { prompt } from "../../agents/loop/prompts.js";
import type { ModelRequest } from "../../core/ports/model.js";
import { dollars, duration } from "../../core/text.js";
import { variable } from "../../core/variables.js";
import { NO_MODEL } from "../../jobs/run/services.js";
import { type Diagnosis, failed, ok, skipped, warning } from "./finding.js";

const TOOL = "submit_word";
/** A local server may have to load the model first. */
const PATIENCE_SECONDS = 120;
/** Few enough to stay in every provider's cheapest tier. */
const SAMPLE_TOKENS = 1000;

function probe(model: string): ModelRequest {
  const parameters = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
  return {
    path: "doctor",
    model,
    messages: [{ role: "user", text: prompt("doctor", "task") }],
    tools: [{ name: TOOL, description: prompt("doctor", TOOL), parameters }],
    // A reasoning model thinks out of this allowance too.
    maxOutputTokens: 2048,
  };
}

export async function checkModel(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const name = variable(env, "LLM_MODEL");
  if (!name) return failed(NO_MODEL);
  const endpoint = readEndpoint(env);
  const model = openaiModel({ ...endpoint, totalSeconds: Math.min(endpoint.totalSeconds, PATIENCE_SECONDS) });
  const began = performance.now();
  const reply = await model.complete(probe(name), new AbortController().signal);
  if (reply.kind === "failure") return failed(reply.message);
  if (reply.cutOff) return warning(`${name} answered at such length that it was cut off. Try it on a real issue.`);
  if (!reply.message.calls.some((call) => call.name === TOOL)) {
    const advice =
      endpoint.api === "text" ? "Choose a stronger model." : "Turn on its server's tool calling, or set LLM_API=text.";
    return failed(`${name} answered, but did not call the tool that it was asked to. ${advice}`);
  }
  return ok(`${name} at ${new URL(endpoint.baseUrl).host} called a tool in ${duration(performance.now() - began)}.`);
}

export async function checkPrice(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const name = variable(env, "LLM_MODEL");
  if (!name) return skipped("This needs LLM_MODEL.");
  const { price, priceIsEstimate } = pricing(env);
  const nothing = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };
  const input = price(name, { ...nothing, inputTokens: SAMPLE_TOKENS });
  const output = price(name, { ...nothing, outputTokens: SAMPLE_TOKENS });
  if (input === null || output === null) {
    return warning(
      `The price of ${name} is unknown, so only budget.tokens can cap a run. Set LLM_INPUT_PRICE and LLM_OUTPUT_PRICE.`,
    );
  }
  const perMillion = (usd: number): string => dollars((usd * 1e6) / SAMPLE_TOKENS);
  const rates = `${perMillion(input)} for a million tokens in, and ${perMillion(output)} for a million out.`;
  if (!priceIsEstimate(name)) return ok(rates);
  return warning(
    `${name} is not in the price table, so it counts at an estimate, its provider's dearest rate: ${rates} ` +
      "Runs reach their caps early until you set LLM_INPUT_PRICE and LLM_OUTPUT_PRICE.",
  );
}
