import { existsSync } from "node:fs";
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { replaceFile } from "../../adapters/store/replace-file.js";
import { ExplainedError } from "../../core/errors.js";
import type { JournalEvent } from "../../core/journal/events.js";
import { formatJournal, parseJournal } from "../../core/journal/file.js";
import type { RunResult } from "../../core/journal/result.js";
import { parseJson } from "../../core/json.js";
import type { RunRecord, Used } from "../../jobs/evaluate/continued-run.js";
import type { InstanceResult, InstanceState } from "../../jobs/evaluate/summary.js";
import { writeOutputs } from "./outputs.js";

/** One instance's folder, which holds all that resuming it takes. */
export class InstanceFolder implements RunRecord {
  readonly #path: string;
  readonly #journal: string;

  constructor(
    out: string,
    private readonly id: string,
  ) {
    this.#path = join(out, id);
    this.#journal = join(this.#path, "journal.jsonl");
  }

  async state(): Promise<InstanceState> {
    const result = await this.#read<InstanceResult>("result.json");
    return { id: this.id, result, entries: (await this.used()).entries };
  }

  async used(): Promise<Used> {
    return (await this.#read<Used>("ledger.json")) ?? { entries: [], workedMs: 0 };
  }

  /** The journal to go on from. An ending in `error` is taken back, so that what failed is tried again. */
  async reopen(): Promise<JournalEvent[]> {
    await mkdir(this.#path, { recursive: true });
    const past = (await this.#events()).filter(({ kind, data }) => kind !== "end" || data.outcome !== "error");
    await replaceFile(this.#journal, formatJournal(past));
    return past;
  }

  append(event: JournalEvent): Promise<void> {
    return appendFile(this.#journal, formatJournal([event]));
  }

  saveUsed(used: Used): Promise<void> {
    return this.#write("ledger.json", used);
  }

  async saveOutputs(result: RunResult, run: { id: string; repository: string }): Promise<void> {
    await writeOutputs(this.#path, result, await this.#events(), run);
  }

  /** A prediction stays when only a later try at grading it fails. */
  async saveResult(result: InstanceResult): Promise<void> {
    const earlier = (await this.state()).result;
    if ("patch" in result || !earlier || !("patch" in earlier)) await this.#write("result.json", result);
  }

  async #events(): Promise<JournalEvent[]> {
    const text = existsSync(this.#journal) ? await readFile(this.#journal, "utf8") : "";
    // A process that was killed may have left half a line.
    return parseJournal(this.#journal, text.slice(0, text.lastIndexOf("\n") + 1));
  }

  async #read<Data>(name: string): Promise<Data | null> {
    const file = join(this.#path, name);
    if (!existsSync(file)) return null;
    const data = parseJson(await readFile(file, "utf8"));
    if (!data) throw new ExplainedError(`${file} is damaged. Remove ${this.#path} to run that instance afresh.`);
    return data as Data;
  }

  async #write(name: string, data: object): Promise<void> {
    await mkdir(this.#path, { recursive: true });
    await replaceFile(join(this.#path, name), `${JSON.stringify(data, null, 2)}\n`);
  }
}
