import pLimit from "p-limit";
import { bullets, paragraphs } from "../../core/markdown/layout.js";
import type { BacklogRun } from "../../core/ports/backlog.js";
import type { ListedEnding } from "../../core/ports/records.js";
import { RETRIED } from "../../core/ports/store.js";
import { ENDINGS, type GitHubTrigger, wasAsked } from "../../core/run.js";
import { count, dollars, some } from "../../core/text.js";
import { errand } from "../errands/errand.js";
import type { JobRequest } from "../kind.js";
import { hasBanner } from "../publish/hold.js";
import { commandOf, optionsOf, settingsFor } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";
import { reconcile } from "../worker/pull-records.js";

/** A run that ended so may end otherwise when it is simply tried again. */
const FAILURES: Partial<Record<ListedEnding, string>> = {
  error: "stopped with an error",
  over_budget: "reached a cap",
  not_fixed: "found no change that passed",
};
const NEEDS: Partial<Record<string, string>> = {
  ...FAILURES,
  needs_info: "waits for the answer to its question",
  not_reproduced: "could not be reproduced, and needs an exact example",
};
/** Each takes a request to GitHub, to see whether it is still open. */
const MOST_ENDED = 100;
const MOST_LISTED = 50;

const placeOf = (trigger: GitHubTrigger): number => ("pull" in trigger ? trigger.pull : trigger.issue);

/** The last runs that ended in one of these ways, on what is still open and has kept its label, oldest first. */
async function stillOpen(
  { store }: JobDeps,
  { forge, trigger }: JobRequest,
  outcomes: string[],
): Promise<BacklogRun[]> {
  const wanted = ENDINGS.filter((ending) => outcomes.includes(ending));
  const ended = await store.backlog.lastEnded(trigger.repository, wanted, MOST_ENDED);
  const limit = pLimit(4);
  const open = await Promise.all(
    ended.map(({ trigger: its }) => limit(() => forge.isOpen(placeOf(its), "label" in its ? its.label : undefined))),
  );
  return ended.filter((_, index) => open[index]).reverse();
}

export const statusKind = errand(
  {
    verb: "status",
    help: "Lists what runs, what waits and what needs a person in this repository.",
    guesses: ["list", "queue", "backlog", "progress"],
  },
  async (deps, request) => {
    const { forge, trigger } = request;
    // A run that nobody asked for may yet find nothing to do.
    const unfinished = (await deps.store.backlog.unfinished(trigger.repository)).filter(
      (run) => run.status === "running" || wasAsked(run.trigger),
    );
    const ended = await stillOpen(deps, request, Object.keys(NEEDS));
    const pulls = await reconcile(deps.store, forge, trigger.repository);
    const isBusy = (number: number): boolean =>
      [...unfinished, ...ended].some((run) => placeOf(run.trigger) === number);
    const named = (run: BacklogRun): string => `#${placeOf(run.trigger)}${run.kind === "fix" ? "" : ` (${run.kind})`}`;
    const waiting = unfinished.filter(({ status }) => status !== "running");
    const lists = {
      Running: unfinished.filter(({ status }) => status === "running").map(named),
      "Waiting, in order": waiting.map(
        (run) => `${named(run)}${run.status === "parked" ? ": its comment says what must be mended or come back" : ""}`,
      ),
      "Needs a person": [
        ...ended.map((run) => `${named(run)} ${NEEDS[run.status]}`),
        ...pulls
          .filter(({ number }) => !isBusy(number))
          .map(
            (pull) =>
              `#${pull.number} ${hasBanner(pull) ? "is held: read it, then mark it ready" : "waits for a review"}`,
          )
          .reverse(),
      ],
    };
    const sections = Object.entries(lists).filter(([, items]) => items.length > 0);
    if (sections.length === 0)
      return "**Fix-Me has nothing under way** in this repository, and nothing waits for a person.";
    const failed = ended.filter(({ status }) => status in FAILURES).length;
    return paragraphs(
      "**Fix-Me's work** in this repository, as of this comment.",
      ...sections.map(([heading, items]) => paragraphs(`#### ${heading}`, bullets(items, MOST_LISTED))),
      failed > 0 &&
        `**Next:** \`/fix-me retry all\` tries the ${count(failed, "failed run")} again, each with a budget of its own.`,
    );
  },
);

export const retryAllKind = errand(
  {
    verb: "retry all",
    options: ["budget"],
    help: "Tries again all that ended in an error, at a cap or with no passing change.",
    guesses: ["retry failed", "retry everything", "retry them", "retry failures"],
  },
  async (deps, request) => {
    const { forge, trigger, command } = request;
    if (!("comment" in trigger)) return "Comment `/fix-me retry all` by itself, and not in a review's summary.";
    const settings = await settingsFor(deps, forge, trigger);
    if (settings.kind === "refused") return settings.body;
    const failed = await stillOpen(deps, request, Object.keys(FAILURES));
    if (failed.length === 0)
      return "Fix-Me has no failed run to try again. `/fix-me status` lists what needs a person.";

    const { installation, repository, github, sender, at, comment } = trigger;
    const { budget } = optionsOf(trigger, command);
    for (const { id, trigger: former } of failed) {
      const given = commandOf(former, deps.commands);
      const { base } = optionsOf(former, given);
      // Whoever asked only for a test has not asked for a fix.
      const verb = given?.kind === "verb" && !("pull" in former) ? given.verb : "retry";
      const text = `/fix-me ${verb}${budget === null ? "" : ` --budget ${budget}`}${base === null ? "" : ` --base ${base}`}`;
      const issue = placeOf(former);
      const said = {
        installation,
        repository,
        github,
        sender,
        at,
        comment,
        text,
        issue,
        retries: id,
        delivery: `${RETRIED}${trigger.delivery}-${issue}`,
      };
      // Whoever asks has not read these issues now, so each stays as the last maintainer saw it.
      await deps.store.accept(
        "title" in former
          ? { ...said, kind: "comment", title: former.title, body: former.body }
          : { ...said, kind: "pull-comment", pull: issue },
      );
    }
    const numbers = some(
      failed.map((run) => `#${placeOf(run.trigger)}`),
      MOST_LISTED,
    );
    const cap = dollars(settings.config.budget.usd_per_issue);
    return `**Fix-Me tries again** on ${numbers}, for at most ${cap} each. To call that off, comment \`/fix-me stop all\`.`;
  },
);
