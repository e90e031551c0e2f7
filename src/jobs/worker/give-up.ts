import { ExplainedError, Outage } from "../../core/errors.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { block, prose } from "../../core/markdown/safe.js";
import type { LastWord } from "../../core/ports/held-run.js";
import { type GitHubTrigger, wasAsked } from "../../core/run.js";
import { type JobKind, queuedKindFor } from "../kind.js";
import { VERIFY_CHECK } from "../publish/check.js";
import { termsIn } from "../run/job.js";
import { sayOfRun } from "../run/waiting/announce.js";
import { spent, waitedInVain } from "../run/waiting/notice.js";
import { commandOf, isForFixMe } from "./admit.js";
import { type WorkerDeps, withLeaseGuard } from "./job-deps.js";
import type { Lease } from "./lease.js";

/** Tells whoever asked for a run that its retries, or its days of waiting, are used up. */
export const giveUp =
  (shared: WorkerDeps, kinds: JobKind[]) =>
  async (lease: Lease<GitHubTrigger>, cause: unknown): Promise<LastWord | undefined> => {
    const deps = withLeaseGuard(lease, shared);
    const { run } = lease;
    const { trigger } = run;
    const forge = deps.forgeFor(trigger);
    // A damaged journal may be the very cause.
    const begun = termsIn(await deps.store.events(run.id).catch(() => []));
    if (!begun && !(wasAsked(trigger) && (await isForFixMe(forge, trigger)))) return undefined;

    const { secrets, patience } = deps.services;
    const explained = cause instanceof ExplainedError && cause.message;
    const why = cause instanceof Outage ? waitedInVain(cause, patience) : explained;
    const body = paragraphs(
      `**Fix-Me gave up on this** after several tries. This run spent ${spent((await run.statement()).entries)}.`,
      why && prose(secrets.hide(why), 3000),
      cause instanceof Outage && cause.of === "settings" && cause.output && block(cause.output, 8000),
      `**Next:** ask again later. Whoever operates Fix-Me will find the details in its log, under run \`${run.id}\`.`,
    );
    await sayOfRun(deps, lease, begun, body);
    const check = begun?.head ? await forge.readCheck(begun.head, VERIFY_CHECK) : null;
    if (check?.conclusion === "pending")
      await forge.ensureCheck({ ...check, conclusion: "neutral", title: "Could not verify", summary: body });
    const kind = queuedKindFor(kinds, trigger, commandOf(trigger, deps.commands));
    return { notice: secrets.hide(body), job: kind?.name };
  };
