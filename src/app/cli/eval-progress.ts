import { MultiBar, Presets, type SingleBar } from "cli-progress";
import { oneLine } from "../../core/text.js";
import type { InstanceResult } from "../../jobs/evaluate/summary.js";

function describe(result: InstanceResult): string {
  if ("reason" in result) return `${result.outcome}. ${result.reason}`;
  const { outcome, grade } = result;
  return grade ? `${outcome}, ${grade.kind}. ${"reason" in grade ? grade.reason : ""}` : outcome;
}

/** A line for each instance that ends. Below them a terminal has a bar; a log has a line for each start instead. */
export class EvalProgress {
  readonly #running = new Set<string>();
  readonly #screen: { bars: MultiBar; bar: SingleBar } | undefined;

  constructor(
    private readonly stream: NodeJS.WritableStream & { isTTY?: boolean },
    private done: number,
    private readonly total: number,
  ) {
    if (!stream.isTTY) return;
    const format = "{bar} {value}/{total} · {duration_formatted} · {running}";
    const options = { stream, format, barsize: 24, linewrap: true, clearOnComplete: true, forceRedraw: true };
    const bars = new MultiBar(options, Presets.shades_classic);
    this.#screen = { bars, bar: bars.create(total, done, { running: "" }) };
  }

  started(id: string): void {
    this.#running.add(id);
    if (this.#screen) this.#draw();
    else this.line(`${id}: started`);
  }

  ended(id: string, result: InstanceResult): void {
    this.#running.delete(id);
    this.done++;
    this.#draw();
    this.line(oneLine(`[${this.done}/${this.total}] ${id}: ${describe(result)}`, 600));
  }

  line(text: string): void {
    if (!this.#screen) return void this.stream.write(`${text}\n`);
    this.#screen.bars.log(`${text}\n`);
    this.#screen.bars.update();
  }

  end(): void {
    this.#screen?.bars.stop();
  }

  #draw(): void {
    this.#screen?.bar.update(this.done, { running: [...this.#running].join(", ") });
  }
}
