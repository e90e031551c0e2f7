import { resolveConfig } from "../../../core/config/file.js";
import type { AgentSettings, Config } from "../../../core/config/schema.js";
import type { JournalEvent } from "../../../core/journal/events.js";
import { dataOf } from "../../../core/journal/events.js";

/**
 * A run keeps the settings that it began with, so that it takes the same course when it is resumed. But one that waits
 * for a mend must see it: it takes up its environment until it has used one, and how to call a model that refused it.
 */
export async function withMends(
  begun: Config,
  past: JournalEvent[],
  readCurrent: () => Promise<Config | null>,
): Promise<Config> {
  const isUnused = past.every(({ kind, path }) => kind === "start" || path.startsWith("setup/"));
  const wasRefused = dataOf(past, "fault").some(({ cause }) => cause === "blocked");
  const current = isUnused || wasRefused ? await readCurrent() : null;
  if (!current) return begun;
  const agents = Object.entries(current.agents).map(([name, settings]) => [name, callSettings(settings)]);
  return resolveConfig(
    begun,
    { model: current.model, agents: Object.fromEntries(agents) },
    isUnused ? { environment: current.environment } : {},
  );
}

function callSettings({ model, temperature, reasoning_effort, max_output_tokens }: AgentSettings): object {
  return { model, temperature, reasoning_effort, max_output_tokens };
}
