import type { QueuedKind } from "../kind.js";
import { check } from "./check.js";

export const checkKind: QueuedKind = {
  name: "check",
  lane: "work",
  commands: [
    { verb: "check", options: ["base"], help: "Tries the set-up and the tests, with no model and at no cost." },
  ],
  needsIssue: false,
  needsModel: false,
  turn: "none",
  plan: async ({ services }, job) => ({ run: () => check(services, job, job.reply) }),
};
