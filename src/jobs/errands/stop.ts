import { count } from "../../core/text.js";
import { errand } from "./errand.js";

const GUESSES = ["cancel", "abort", "halt", "kill", "quit", "pause"];

export const stopKind = errand(
  { verb: "stop", help: "Ends the runs here, and withdraws their questions.", guesses: GUESSES },
  async ({ store }, { trigger, issue }) => {
    const { installation, repository, at, sender } = trigger;
    const reason = `${sender} said \`/fix-me stop\``;
    // Runs on a person's pull request are filed under its own number.
    const where = { repository, issue: issue ?? trigger.issue };
    const question = await store.backlog.openQuestion(trigger);
    // An issue's triggers pass intake in order, so what is still there came after this one.
    const stopped = await store.cancel({ ...where, installation, lane: "work", at, reason });
    if (question && (question.allowance || "pull" in trigger))
      return "Fix-Me will not go on when its question is answered. To start it again, give it a command.";
    return stopped > 0 ? null : "Fix-Me has no run here to stop, and will start none on an answer.";
  },
);

export const stopAllKind = errand(
  {
    verb: "stop all",
    help: "Ends every run in this repository.",
    guesses: ["stop everything", ...GUESSES.flatMap((guess) => [`${guess} all`, `${guess} everything`])],
  },
  async ({ store }, { trigger: { installation, repository, at, sender, issue } }) => {
    const reason = `${sender} said \`/fix-me stop all\` on #${issue}`;
    const stopped = await store.cancel({ installation, repository, lane: "work", at, reason });
    if (stopped === 0) return "Fix-Me has no run in this repository to stop, and will resume none on an answer.";
    return `**Fix-Me is stopping ${count(stopped, "run")}.** To start one again, comment \`/fix-me retry\` where it was.`;
  },
);
