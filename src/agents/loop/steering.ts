import type { EventData } from "../../core/journal/events.js";
import { clip } from "../../core/text.js";
import type { ModelContext } from "./context.js";
import { prompt } from "./prompts.js";

const LONGEST_REMARK = 8000;

/** For one conversation: what maintainers have said that it has not been told, before the model call at `path`. */
export function listener({ journal, steering }: ModelContext): (path: string) => Promise<string | undefined> {
  const told = new Set<number>();

  async function listen(path: string): Promise<EventData<"remarks"> | undefined> {
    // A call that has been answered was made without them, so they wait for the first new one.
    if (!steering || journal.has(path)) return undefined;
    const fresh = (await steering()).filter(({ id }) => !told.has(id));
    if (fresh.length === 0) return undefined;
    const remarks = fresh.map(({ body }) => clip(body, LONGEST_REMARK));
    const heard = { ids: fresh.map(({ id }) => id), text: prompt("loop", "remarks", { remarks }) };
    return journal.record("remarks", `${path}/remarks`, heard);
  }

  return async (path) => {
    const heard = journal.find("remarks", `${path}/remarks`) ?? (await listen(path));
    for (const id of heard?.ids ?? []) told.add(id);
    return heard?.text;
  };
}
