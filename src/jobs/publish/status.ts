import { setTimeout as sleep } from "node:timers/promises";
import type { Budget } from "../../core/config/schema.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { code, prose } from "../../core/markdown/safe.js";
import { count, dollars, oneLine } from "../../core/text.js";
import type { Log } from "../run/services.js";
import type { FixState, RunState } from "../run/state.js";
import type { Ticket, Wait } from "../worker/turn.js";

/** GitHub limits how fast an App may write. */
const PAUSE_MS = 2000;

export const TO_STOP = "<sub>To stop it, comment `/fix-me stop`.</sub>";

/** The comment of a run that waits its turn. It is not rewritten each time that the line moves. */
export function renderWaiting({ budget }: Ticket, { ahead, limit }: Wait): string {
  const place = ahead === 0 ? "It is first in line." : `It joined the line in place ${ahead + 1}.`;
  return paragraphs(
    `**Fix-Me is waiting its turn,** and has spent nothing. ${place}`,
    whatBlocks(budget, limit),
    "<sub>`/fix-me status` shows the line as it is now, and `/fix-me stop` leaves it.</sub>",
  );
}

function whatBlocks(budget: Budget, limit: Wait["limit"]): string {
  if (limit === null) return "It starts by itself as soon as a worker is free.";
  const orRaise = `A maintainer can also raise \`budget.${limit}\`.`;
  if (limit === "open_pull_requests")
    return `Fix-Me may have only ${count(budget[limit], "pull request")} open or on the way. The line moves when one is merged or closed. ${orRaise}`;
  const period = limit === "usd_per_day" ? "day" : "month";
  return `Its cap of ${dollars(budget.usd_per_issue)} does not fit what is left of the ${period}'s ${dollars(budget[limit])}. The line moves when an earlier run leaves enough unspent, or with the next UTC ${period}. ${orRaise}`;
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
    state.warning,
    report && `So far: ${prose(oneLine(report.title, 200), 400)}`,
    state.hearsCommands && TO_STOP,
  );
}

/** Keeps the run's status in step with its state, without ever making the run wait for GitHub. */
export function statusComment(
  show: ((markdown: string) => Promise<void>) | undefined,
  state: RunState,
  log: Log,
): { update(): void; shown(): Promise<void>; close(): Promise<void> } {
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
    async shown(): Promise<void> {
      await writing;
    },
    async close(): Promise<void> {
      closed.abort();
      await writing;
    },
  };
}
