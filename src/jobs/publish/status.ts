import { setTimeout as sleep } from "node:timers/promises";
import { bullets, paragraphs } from "../../core/markdown/layout.js";
import { code, prose } from "../../core/markdown/safe.js";
import { count, dollars, oneLine } from "../../core/text.js";
import type { Log } from "../run/services.js";
import type { FixState, RunState } from "../run/state.js";
import type { Ticket } from "../worker/turn.js";

/** GitHub limits how fast an App may write. */
const PAUSE_MS = 2000;

export const TO_STOP = "<sub>To stop it, comment `/fix-me stop`.</sub>";

/** The comment of a run that waits its turn. It names every possible cause, so that it need be written only once. */
export function renderWaiting({ budget, opensPullRequest }: Ticket): string {
  const conditions = [
    "a worker is free, and earlier runs have had their turn",
    `its cap of ${dollars(budget.usd_per_issue)} fits what is left of the day's ${dollars(budget.usd_per_day)} and the month's ${dollars(budget.usd_per_month)} (UTC)`,
    opensPullRequest &&
      `it has fewer than ${count(budget.open_pull_requests, "pull request")} open (\`budget.open_pull_requests\`)`,
  ];
  return paragraphs(
    "**Fix-Me is waiting its turn,** and has spent nothing. It starts by itself when:",
    bullets(conditions.filter((condition) => condition !== false)),
    TO_STOP,
  );
}

function renderStatus(state: RunState & Partial<Pick<FixState, "report">>): string {
  const { stages, stage, base, report } = state;
  const now = Object.keys(stages).indexOf(stage);
  const steps = Object.values(stages).map((step, index) => {
    const name = step.replace(/^./, (letter) => letter.toUpperCase());
    return `- ${index < now ? `✓ ${name}` : index === now ? `**${name}…**` : name}`;
  });
  return paragraphs(
    `**Fix-Me is working on this**${base ? `, from ${code(base.branch)} at ${base.commit.slice(0, 7)}` : ""}.`,
    steps.join("\n"),
    report && `So far: ${prose(oneLine(report.title, 200), 400)}`,
    state.hearsCommands && TO_STOP,
  );
}

/** Keeps the run's status in step with its state, without ever making the run wait for GitHub. */
export function statusComment(
  show: ((markdown: string) => Promise<void>) | undefined,
  state: RunState,
  log: Log,
): { update(): void; close(): Promise<void> } {
  const closed = new AbortController();
  let writing: Promise<void> | undefined;
  let shown = "";

  async function catchUp(): Promise<void> {
    while (show && !closed.signal.aborted && shown !== renderStatus(state)) {
      shown = renderStatus(state);
      await show(shown).catch((err: unknown) => {
        log.warn({ err, run: state.run }, "The status comment could not be updated");
      });
      await sleep(PAUSE_MS, undefined, { signal: closed.signal }).catch(() => {});
    }
  }

  return {
    update(): void {
      writing ??= catchUp().finally(() => {
        writing = undefined;
      });
    },
    async close(): Promise<void> {
      closed.abort();
      await writing;
    },
  };
}
