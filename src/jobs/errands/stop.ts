import { NOT_OURS } from "../worker/reply.js";
import { errand } from "./errand.js";

export const stopKind = errand(
  {
    verb: "stop",
    help: "Ends the runs that wait or are under way here.",
    guesses: ["cancel", "abort", "halt", "kill", "quit", "pause"],
  },
  async ({ store }, { trigger, issue }) => {
    const { installation, repository, at, sender } = trigger;
    const reason = `${sender} said \`/fix-me stop\``;
    // Runs on a person's pull request are filed under its own number.
    const where = { installation, repository, issue: issue ?? trigger.issue };
    // An issue's triggers pass intake in order, so what is still there came after this one.
    if ((await store.cancel({ ...where, lane: "work", at, reason })) > 0) return null;
    return issue === null ? NOT_OURS : "Fix-Me has no run here to stop.";
  },
);
