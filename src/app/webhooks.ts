import type { Context, Probot } from "probot";
import { commandLineOf } from "../core/command.js";
import type { Store } from "../core/ports/store.js";

/** Each handler only writes to the store, so that GitHub gets its answer at once. The worker does the rest. */
export function handleWebhooks(probot: Probot, store: Store, onQueued: () => void): void {
  async function queue(
    { installation, issue, repository, sender }: Context<"issues.labeled" | "issue_comment.created">["payload"],
    cause: { delivery: string } & ({ kind: "label"; label: string } | { kind: "comment"; command: string }),
  ): Promise<void> {
    if (!installation || issue.pull_request || sender.type === "Bot") return;
    const where = { installation: installation.id, repository: repository.full_name, issue: issue.number };
    await store.accept({
      ...cause,
      ...where,
      sender: sender.login,
      at: timeOf(issue),
      title: issue.title,
      body: issue.body ?? "",
    });
    onQueued();
  }

  probot.on("issues.labeled", async ({ id, payload }) => {
    if (payload.label) await queue(payload, { kind: "label", delivery: id, label: payload.label.name });
  });

  probot.on("issue_comment.created", async ({ payload }) => {
    const command = commandLineOf(payload.comment.body);
    if (command) await queue(payload, { kind: "comment", delivery: `comment-${payload.comment.id}`, command });
  });

  probot.on(["issues.unlabeled", "issues.closed", "issues.deleted", "issues.transferred"], async ({ payload }) => {
    if (!payload.installation) return;
    const scope = {
      installation: payload.installation.id,
      repository: payload.repository.full_name,
      issue: payload.issue.number,
      at: timeOf(payload.issue),
    };
    if (payload.action !== "unlabeled") await store.cancel({ ...scope, reason: `the issue was ${payload.action}` });
    else if (payload.label)
      await store.cancel({ ...scope, label: payload.label.name, reason: "the label was removed" });
  });

  probot.on(["installation.deleted", "installation.suspend"], async ({ payload }) => {
    await store.cancel({
      installation: payload.installation.id,
      at: Number.MAX_SAFE_INTEGER,
      reason: "the App was uninstalled or suspended",
    });
  });
}

/** GitHub's own clock orders events that arrive out of order. */
function timeOf(issue: { updated_at: string }): number {
  return Date.parse(issue.updated_at) || Date.now();
}
