import type { TestRun } from "../../core/test-run.js";
import { clip } from "../../core/text.js";

const NODES_OWN_FRAMES = /\n +at (.+ \()?node:.+/g;
/** They come before the error that they lead to. */
const PYTHONS_FRAMES = /^Traceback \(most recent call last\):\n( .*\n)+/gm;

/** The failures' own messages, which say more in less room than a runner's whole output. Traces repeat, so one is kept. */
export function failureSummary(run: TestRun, failing: string[]): string {
  const cases = run.cases.filter(({ id }) => failing.includes(id)).slice(0, 8);
  const [first, ...others] = [
    ...run.loadErrors.slice(0, 2).map(({ message }) => message),
    ...cases.map(({ id, message = "" }) => `${id}\n${message.replace(NODES_OWN_FRAMES, "").trim()}`),
  ];
  if (!first) return clip(run.output, 2000);
  const opening = (message: string): string =>
    clip(message.replace(PYTHONS_FRAMES, "").split(/\n+/, 4).join("\n"), 400);
  return [clip(first, 1500), ...others.map(opening)].join("\n\n");
}
