import { z } from "zod";
import type { JournalEvent } from "../../core/journal/events.js";
import { parseJson } from "../../core/json.js";
import { dollars, duration, oneLine } from "../../core/text.js";
import type { RunState } from "../../jobs/run/state.js";

const gist = z.object({ command: z.string().optional(), path: z.string().optional(), status: z.string().optional() });
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

function linesFor({ kind, path, data }: JournalEvent): string[] {
  if (kind === "fault") return [`the model's provider: ${data.message}`];
  if (kind === "verdict") return [`verdict: ${data.result}. ${data.findings[0]?.text ?? ""}`];
  if (kind !== "model") return [];
  return data.message.calls.map((call) => {
    const { command, path: file, status } = gist.safeParse(parseJson(call.arguments)).data ?? {};
    return `${path}  ${call.name} ${command ?? file ?? status ?? ""}`;
  });
}

/** A line for each step. On a terminal, a last line also shows the stage, the time and the spend as they change. */
export class ProgressLine {
  readonly #began = performance.now();
  readonly #timer: NodeJS.Timeout | undefined;
  #stage = "";
  #warning: string | undefined;
  #usd = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {
    if (stream.isTTY) this.#timer = setInterval(() => this.#draw(), 100);
  }

  state({ stages, stage, warning }: RunState): void {
    if (warning && warning !== this.#warning) this.line(warning);
    this.#warning = warning;
    const doing = stages[stage] ?? stage;
    if (this.#stage !== doing && stage !== "publish") this.line(`• ${doing}`);
    this.#stage = doing;
  }

  event(event: JournalEvent): void {
    if (event.kind === "model") this.#usd += event.data.usd ?? 0;
    for (const line of linesFor(event)) this.line(`  ${oneLine(line, (this.stream.columns || 160) - 3)}`);
  }

  line(text: string): void {
    this.#erase();
    this.stream.write(`${text}\n`);
  }

  end(): void {
    clearInterval(this.#timer);
    this.#erase();
  }

  #draw(): void {
    const ms = performance.now() - this.#began;
    const parts = [this.#stage || "starting", duration(ms), this.#usd > 0 && dollars(this.#usd)].filter(Boolean);
    this.#erase();
    this.stream.write(
      oneLine(
        `${SPINNER[Math.floor(ms / 100) % SPINNER.length]} ${parts.join(" · ")}`,
        (this.stream.columns || 80) - 1,
      ),
    );
  }

  #erase(): void {
    if (this.stream.isTTY) this.stream.write("\r\x1b[K");
  }
}
