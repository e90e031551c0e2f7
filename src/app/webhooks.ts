import type { Probot } from "probot";
import type { Store } from "../core/ports/store.js";

/** Each handler only writes to the store, so that GitHub gets its answer at once. The worker does the rest. */
export function handleWebhooks(probot: Probot, store: Store, onQueued: () => void): void {
  probot.on("issues.labeled", async ({ id, payload: { installation, label, issue, repository, sender } }) => {
    if (!installation || !label || sender.type === "Bot") return;
    await store.accept({
      kind: "label",
      delivery: id,
      installation: installation.id,
      repository: repository.full_name,
      issue: issue.number,
      sender: sender.login,
      label: label.name,
      at: timeOf(issue),
      title: issue.title,
      body: issue.body ?? "",
    });
    onQueued();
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
