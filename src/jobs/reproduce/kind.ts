import type { QueuedKind } from "../kind.js";
import { onIssuesOnly, optionsOf } from "../worker/admit.js";
import { reproduceIssue } from "./reproduce.js";

export const reproduceKind: QueuedKind = {
  name: "reproduce",
  lane: "work",
  commands: [
    {
      verb: "reproduce",
      options: ["budget", "base"],
      help: "Writes a failing test for this issue and hands it over, with no fix.",
      guesses: ["repro"],
    },
  ],
  needsIssue: true,
  needsModel: true,
  turn: "budget",
  screen: onIssuesOnly("reproduce"),
  async plan({ services }, job) {
    const askedBase = optionsOf(job.lease.run.trigger, job.command).base;
    return { run: () => reproduceIssue(services, { ...job, askedBase }, { verb: "reproduce", say: job.reply }) };
  },
};
