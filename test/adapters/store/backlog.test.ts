import { expect, test } from "vitest";
import type { EventData } from "../../../src/core/journal/events.js";
import { RETRIED, type Store } from "../../../src/core/ports/store.js";
import type { GitHubTrigger } from "../../../src/core/run.js";
import { endData } from "../../support/events.js";
import { EVENT, labelled, next, onBothStores, queueWork } from "./rig.js";

const repository = "a/b";
const STOP = { installation: 1, repository, lane: "work", at: 100, reason: "stop" } as const;
const QUESTION = { starter: "m", allowance: null };

async function ended(store: Store, job: string, trigger: GitHubTrigger, ending: Partial<EventData<"end">>) {
  await store.accept(trigger);
  await (await next(store, "intake")).leave({ kind: "work", job, trigger });
  const run = await next(store, "work");
  const data = endData(ending);
  await run.append({ ...EVENT, path: "end", kind: "end", data });
  await run.finish(data.outcome);
  return run.id;
}

onBothStores((newSite) => {
  test("a stop withdraws follow-ups' questions, in threads too, and leaves their other runs as they ended", async () => {
    const store = await (await newSite()).open();
    const followUp = (name: string, issue: number, pull: number, ending: Partial<EventData<"end">>) =>
      ended(store, "follow-up", labelled(name, { kind: "pull-comment", issue, pull }), ending);
    const body = "Shall it throw?";
    const inThread = { repaired: null, answered: [], unmet: null, replies: [{ pull: 2, thread: 7, key: "", body }] };
    await store.recordPullRequest({ repository, number: 2, issue: 1, state: "open", at: 1 });
    await followUp("in a thread", 1, 2, { outcome: "answered", followUp: inThread });
    await followUp("below", 1, 2, { outcome: "fixed", question: QUESTION });
    await followUp("a person's", 3, 3, { outcome: "answered", question: QUESTION });
    await followUp("silent", 4, 4, { outcome: "error" });
    const { openQuestion, isWithdrawnIn, lastEnded } = store.backlog;
    const areOpen = async () => [
      !(await isWithdrawnIn({ repository, issue: 1 }, 7)),
      (await openQuestion({ repository, issue: 2 })) !== null,
      (await openQuestion({ repository, issue: 3 })) !== null,
    ];

    expect(await areOpen()).toEqual([true, true, true]);
    expect(await store.cancel({ ...STOP, issue: 1 })).toBe(0);
    expect(await areOpen()).toEqual([false, false, true]);
    await store.cancel(STOP);
    expect(await areOpen()).toEqual([false, false, false]);
    expect(await lastEnded(repository, ["error"], 9)).toHaveLength(1);
    await followUp("again", 1, 2, { outcome: "answered", followUp: inThread });
    expect(await areOpen()).toEqual([true, false, false]);
  });

  test("a triage leaves the question on its issue open", async () => {
    const store = await (await newSite()).open();
    await ended(store, "fix", labelled("fix"), { outcome: "needs_info", question: QUESTION });
    await ended(store, "triage", labelled("triage", { kind: "comment" }), { outcome: "answered" });
    expect(await store.backlog.openQuestion({ repository, issue: 1 })).toMatchObject(QUESTION);
  });

  test("a failed run is superseded by its retry, which a stop reaches even in intake", async () => {
    const store = await (await newSite()).open();
    const failed = await ended(store, "fix", labelled("first"), { outcome: "error" });
    await queueWork(store, labelled("elsewhere", { issue: 2 }));
    expect(await store.backlog.isSuperseded(failed)).toBe(false);
    await queueWork(store, labelled("second"));
    expect(await store.backlog.isSuperseded(failed)).toBe(true);

    for (const name of [`${RETRIED}3`, "comment-4"]) await store.accept(labelled(name, { kind: "comment", issue: 3 }));
    expect(await store.cancel({ ...STOP, issue: 3 })).toBe(1);
  });
});
