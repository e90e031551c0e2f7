import { ExplainedError } from "../core/errors.js";
import { paragraphs } from "../core/markdown/layout.js";
import { prose } from "../core/markdown/safe.js";
import type { GitHubTrigger } from "../core/run.js";
import { commandOf, isForFixMe } from "./admit.js";
import { termsIn } from "./conduct.js";
import { reply } from "./errands/reply.js";
import type { Lease } from "./lease.js";
import { type Office, under } from "./office.js";
import { statusPlace } from "./story.js";

/** The last word on a run whose retries are used up, for whoever is waiting for it. */
export const giveUp =
  (shared: Office) =>
  async (lease: Lease<GitHubTrigger>, cause: unknown): Promise<void> => {
    const office = under(lease, shared);
    const { run } = lease;
    const { trigger } = run;
    const forge = office.forgeFor(trigger);
    const begun = termsIn(await office.store.events(run.id));
    const wasAsked = trigger.kind !== "ci" && trigger.kind !== "pull-push";
    if (!begun && !(wasAsked && (await isForFixMe(forge, trigger)))) return;

    const body = paragraphs(
      "**Fix-Me gave up on this** after several tries.",
      cause instanceof ExplainedError && prose(office.services.secrets.hide(cause.message), 3000),
      `**Next:** ask again later. Whoever operates Fix-Me will find the details in its log, under run \`${run.id}\`.`,
    );
    const isErrand = (commandOf(trigger)?.kind ?? "run") !== "run";
    if (isErrand) return reply(office, trigger, body);
    const number = "pull" in trigger ? trigger.pull : begun?.pull;
    const pull = number ? await forge.readPullRequest(number) : null;
    await forge.ensureComment({ ...statusPlace(run.id, pull), body });
  };
