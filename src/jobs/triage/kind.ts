import type { QueuedKind } from "../kind.js";
import { onIssuesOnly } from "../worker/admit.js";
import { issueAsRead } from "../worker/plan.js";
import { type TriageJob, triage } from "./triage.js";

export const triageKind: QueuedKind = {
  name: "triage",
  lane: "work",
  commands: [
    {
      verb: "triage",
      options: ["budget"],
      ownOptions: { label: "NAME" },
      help: "Tries to reproduce the open issues, oldest first and under one budget, and sums them up here.",
    },
  ],
  needsIssue: false,
  needsModel: true,
  turn: "budget",
  screen: onIssuesOnly("triage"),
  async plan({ services, commands, forgeFor }, job) {
    const label = job.command?.kind === "verb" ? job.command.given.label : null;
    const open: TriageJob["open"] = (issue) => {
      const forge = forgeFor({ ...job.lease.run.trigger, issue });
      return {
        forge,
        async read() {
          const now = await forge.readIssue();
          return now?.open ? services.secrets.hideIn(issueAsRead(now, commands)) : null;
        },
      };
    };
    return { run: () => triage(services, { ...job, label: typeof label === "string" ? label : null, open }) };
  },
};
