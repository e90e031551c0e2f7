import { setTimeout as sleep } from "node:timers/promises";
import { paragraphs } from "../../core/markdown/layout.js";
import { code, prose } from "../../core/markdown/safe.js";
import type { Forge } from "../../core/ports/forge.js";
import { oneLine } from "../../core/text.js";
import type { Log } from "../services.js";
import { STAGES, type Story } from "../story.js";

export const STATUS_KEY = "status";
/** GitHub limits how fast an App may write. */
const PAUSE_MS = 2000;

function renderStatus({ stage, base, report }: Story): string {
  const now = Object.keys(STAGES).indexOf(stage);
  const steps = Object.values(STAGES).map((step, index) => {
    const name = step.replace(/^./, (letter) => letter.toUpperCase());
    return `- ${index < now ? `✓ ${name}` : index === now ? `**${name}…**` : name}`;
  });
  return paragraphs(
    `**Fix-Me is working on this**${base ? `, from ${code(base.branch)} at ${base.commit.slice(0, 7)}` : ""}.`,
    steps.join("\n"),
    report && `So far: ${prose(oneLine(report.title, 200), 400)}`,
    "<sub>To stop it, remove the label or close the issue.</sub>",
  );
}

/** Keeps the issue's one comment up with the story, without ever making the run wait for GitHub. */
export function statusComment(forge: Forge, story: Story, log: Log): { update(): void; close(): Promise<void> } {
  const closed = new AbortController();
  let writing: Promise<void> | undefined;
  let shown = "";

  async function catchUp(): Promise<void> {
    while (!closed.signal.aborted && shown !== renderStatus(story)) {
      shown = renderStatus(story);
      await forge.ensureComment({ key: STATUS_KEY, body: shown }).catch((err: unknown) => {
        log.warn({ err, run: story.run }, "The status comment could not be updated");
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
