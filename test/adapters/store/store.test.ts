import { sql } from "kysely";
import { expect, test } from "vitest";
import { inspectStore, openStore } from "../../../src/app/wiring.js";
import { QueueFull } from "../../../src/core/ports/store.js";
import { Interrupted } from "../../../src/core/run.js";
import { UNTUNED } from "../../../src/jobs/tune/values.js";
import { claimNext } from "../../support/claim.js";
import { runCli } from "../../support/cli.js";
import { endData, event } from "../../support/events.js";
import { EVENT, entryOf, labelled, next, onBothStores, queueWork } from "./rig.js";

onBothStores((newSite) => {
  test("a run finds its own issue's events in earlier runs and in a triage, and one on a file only a reproduction's", async () => {
    const store = await (await newSite()).open();
    const begin = (job: string, issue: number | null, repository = "a/b") =>
      store.begin({ kind: "command-line", job, repository, issue });
    const written = [
      ["fix", 1, "start"],
      ["fix", 2, "start"],
      ["triage", 9, "issue/1/start"],
      ["triage", 9, "issue/11/start"],
      ["fix", null, "start"],
      ["reproduce", null, "start"],
      ["fix", 1, "start", "a/other"],
    ] as const;
    for (const [ms, [job, issue, path, repository]] of written.entries())
      await (await begin(job, issue, repository)).append({ ...EVENT, path, ms });
    const found = async (own: number | null, asked?: number) =>
      (await (await begin("fix", own)).earlier("start", asked)).map(({ ms }) => ms).sort();

    expect([await found(1), await found(9, 2), await found(null)]).toEqual([[0, 2], [1], [5]]);
  });

  const newStore = async () => (await newSite()).open();
  const scope = { installation: 1, repository: "a/b", issue: 1 };

  test("a delivery counts once, also when it comes to two servers at once or after its run has ended", async () => {
    const { open } = await newSite();
    const [one, two] = [await open(), await open()];
    const trigger = { installation: 2 ** 40, label: "nul\0", body: "'\0\ud800" };
    await Promise.all(["1", "2"].flatMap((id) => [one, two].map((store) => store.accept(labelled(id, trigger)))));
    const run = await next(one, "intake");
    expect(run.trigger).toMatchObject(trigger);
    await run.finish("fixed");
    for (const id of ["1", "2"]) await one.accept(labelled(id, trigger));
    expect(await claimNext(one)).toBeNull();
  });

  test("a label that the scan has found does not run again when its webhook comes late", async () => {
    const store = await newStore();
    await store.accept(labelled("labeled-7", { at: 1000 }));
    await (await next(store, "intake")).finish("fixed");
    await store.accept(labelled("late", { at: 2000, label: "Fix-Me" }));
    await store.accept(labelled("put on again", { at: 9000 }));
    expect((await next(store, "intake")).trigger.delivery).toBe("put on again");
  });

  test("an issue's commands are taken in order while its run is under way, and its runs one at a time", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await (await store.begin({ kind: "command-line", repository: "c/d", issue: 1 })).release(0);
    await queueWork(store, labelled("1"), labelled("2", { label: "bug" }), labelled("3", { issue: 2 }));
    const [first, second] = [await next(store, "work"), await next(store, "work")];
    expect([first.trigger.delivery, second.trigger.delivery, await claimNext(store, "work")]).toEqual(["1", "3", null]);

    for (const id of ["4", "5", "6"]) await store.accept(labelled(id, { label: id }));
    await (await next(store, "intake")).fail(5000);
    expect(await claimNext(store)).toBeNull();
    clock.now += 5000;
    for (const id of ["4", "5", "6"]) {
      const run = await next(store, "intake");
      expect([run.trigger.delivery, await claimNext(store)]).toEqual([id, null]);
      await run.leave({ kind: "done", outcome: "answered" });
    }
    await first.finish("fixed");
    expect((await next(store, "work")).trigger.delivery).toBe("2");
  });

  test("one installation's quick jobs leave room for another's, however long they take", async () => {
    const store = await newStore();
    for (const issue of [1, 2, 3, 4, 5]) await store.accept(labelled(`${issue}`, { issue }));
    for (let taken = 0; taken < 4; taken++) await next(store, "intake");
    await store.accept(labelled("other", { installation: 2, repository: "c/d" }));
    expect([(await next(store, "intake")).trigger.delivery, await claimNext(store)]).toEqual(["other", null]);
  });

  test("of workers that claim at once, one gets the issue", async () => {
    const { open } = await newSite();
    const stores = [await open(), await open(), await open()];
    const ids: string[] = [];
    for (const label of ["a", "b", "c"]) {
      await stores[0].accept(labelled(label, { label }));
      const run = await next(stores[0], "intake");
      await run.leave({ kind: "work", job: "fix", trigger: run.trigger });
      ids.push(run.id);
    }
    const claims = await Promise.all(stores.flatMap((store) => ids.map((id) => store.claim("work", id))));
    expect(claims.filter(Boolean)).toHaveLength(1);
  });

  test("a full queue refuses only its own installation's new runs, until one ends", async () => {
    const { open } = await newSite();
    const stores = [await open(25), await open(25)];
    const triggers = Array.from({ length: 30 }, (_, n) => labelled(`${n}`, { repository: `a/${n}` }));
    const answers = await Promise.allSettled(triggers.map((trigger, n) => stores[n % 2].accept(trigger)));
    const refused = triggers.filter((_, n) => answers[n].status === "rejected");
    expect(refused).toHaveLength(5);
    await expect(stores[0].accept(refused[0])).rejects.toThrow(QueueFull);

    const run = await next(stores[0], "intake");
    await stores[0].accept(run.trigger);
    await stores[0].accept(labelled("other", { installation: 2, repository: "c/d" }));
    await run.finish("ignored");
    await stores[0].accept(refused[0]);
    await expect(stores[0].accept(refused[1])).rejects.toThrow(QueueFull);
  });

  test("a cancellation follows a run out of intake, wakes one that waits, and spares a later one", async () => {
    const store = await newStore();
    await queueWork(store, labelled("1", { at: 200 }));
    await (await next(store, "work")).leave({ kind: "later", delayMs: 60_000 });
    expect(await store.cancel({ ...scope, label: "fix-me", at: 150, reason: "late" })).toBe(0);
    expect(await store.cancel({ ...scope, label: "bug", at: 250, reason: "another label" })).toBe(0);
    await store.accept(labelled("2", { label: "bug" }));
    expect(await store.cancel({ ...scope, at: Number.MAX_SAFE_INTEGER, reason: "closed" })).toBe(1);

    const quick = await next(store, "intake");
    expect(await quick.renew(0)).toBeNull();
    await quick.leave({ kind: "work", job: "fix", trigger: quick.trigger });
    for (const delivery of ["1", "2"]) {
      const run = await next(store, "cancelled");
      expect([run.trigger.delivery, await run.renew(0)]).toEqual([delivery, "closed"]);
      await run.finish("cancelled");
    }
  });

  test("a command's run is cancelled by removing the label that intake had it follow", async () => {
    const store = await newStore();
    await store.accept(labelled("1", { kind: "comment" }));
    const quick = await next(store, "intake");
    await quick.follow("fix-me");
    await quick.leave({ kind: "work", job: "fix", trigger: quick.trigger });
    expect(await store.cancel({ ...scope, label: "fix-me", at: 100, reason: "removed" })).toBe(1);
  });

  test("a dead worker's run goes to another within 30 seconds, with its journal and time, and the first is fenced", async () => {
    const { open, clock } = await newSite();
    const [one, two] = [await open(), await open()];
    await queueWork(one, labelled("1"));
    const dead = await next(one, "work");
    await dead.append(EVENT);
    await dead.renew(1234);
    expect(await claimNext(two, "work")).toBeNull();
    clock.now += 30_000;
    expect(await next(two, "work")).toMatchObject({ id: dead.id, workedMs: 1234, deaths: 1, failures: 0 });
    await expect(dead.append({ ...EVENT, path: "more" })).rejects.toThrow(Interrupted);
    await expect(dead.reserve(() => ({ cap: null, entry: entryOf(1) }))).rejects.toThrow(Interrupted);
    await expect(dead.leave({ kind: "later", delayMs: 0 })).rejects.toThrow(Interrupted);
    await expect(dead.finish("fixed")).rejects.toThrow(Interrupted);
    expect(await two.events(dead.id)).toEqual([EVENT]);
  });

  test("a run that waits for its turn loses no minutes or retries, and is woken when there may be room", async () => {
    const store = await newStore();
    const needs = { capUsd: 2, opensPullRequest: true };
    const later = { kind: "later", delayMs: 60_000 } as const;
    await queueWork(store, ...[1, 2, 3].map((issue) => labelled(`${issue}`, { issue })));
    const first = await next(store, "work");
    const ifFree = (crowd) => (crowd.pullRequests > 0 ? crowd : null);
    expect(await first.takeTurn(needs, ifFree)).toBeNull();
    await first.reserve(() => ({ cap: null, entry: entryOf(0.5) }));
    expect(await first.takeTurn(needs, () => "it has its turn already")).toBeNull();
    const [second, third] = [await next(store, "work"), await next(store, "work")];
    await second.takeTurn(needs, ifFree);
    const crowd = { promisedDayUsd: 2, promisedMonthUsd: 2, pullRequests: 1, ahead: [needs] };
    expect(await third.takeTurn(needs, ifFree)).toEqual(crowd);
    await third.renew(5000);
    await third.leave(later);

    // The first ends between the second's question and its going to sleep.
    const pull = { repository: "a/b", number: 9, issue: 1 };
    await store.recordPullRequest({ ...pull, state: "open", at: 1 });
    await first.finish("fixed");
    await second.leave(later);
    const again = await next(store, "work");
    expect(await again.takeTurn(needs, ifFree)).toMatchObject({ promisedDayUsd: 0.5, pullRequests: 1, ahead: [] });
    await again.leave(later);
    expect(await claimNext(store, "work")).toBeNull();

    await store.recordPullRequest({ ...pull, state: "merged", at: 2 });
    expect(await (await next(store, "work")).takeTurn(needs, ifFree)).toBeNull();
    expect(await next(store, "work")).toMatchObject({ id: third.id, workedMs: 0, failures: 0 });
  });

  test("a follow-up hears each comment on its issue and its pull request once, and knows its place", async () => {
    const store = await newStore();
    const remark = (id: number) => ({ id: 2 ** 40 - id, author: "m", body: "\0" });
    await store.hear({ repository: "a/b", issue: 1 }, remark(0));
    await store.accept(labelled("1", { kind: "ci", issue: 9, pull: 9 }));
    const quick = await next(store, "intake");
    await store.attend("worker", 1);
    expect(await store.placeInQueue(quick.id)).toEqual({ startsNow: true });
    await quick.leave({ kind: "work", job: "fix", trigger: { ...quick.trigger, issue: 1 } });
    for (const [issue, id] of [
      [1, 1],
      [9, 2],
      [9, 2],
      [5, 3],
    ])
      await store.hear({ repository: "a/b", issue }, remark(id));
    expect(await (await next(store, "work")).remarks()).toEqual([remark(1), remark(2)]);

    await store.accept(labelled("2", { issue: 2 }));
    const { id } = await next(store, "intake");
    expect(await store.placeInQueue(id)).toEqual({ startsNow: false });
    await store.attend("another", 1);
    expect(await store.placeInQueue(id)).toEqual({ startsNow: true });
  });

  test("one worker gets a tuning that is due, and what it keeps outlives it", async () => {
    const { open, clock } = await newSite();
    const [one, two] = [await open(), await open()];
    const target = { repository: "a/b", installation: 1 };
    await one.tuning.appoint(target, { schedule: "weekly", dueAt: clock.now });
    await one.tuning.appoint(target, { schedule: "weekly", dueAt: null });
    await queueWork(one, labelled("1"));
    expect(await one.tuning.claimDue()).toBeNull();
    const run = await next(one, "work");
    for (const each of [EVENT, event("end", "end", endData())]) await run.append(each);
    await run.finish("fixed");
    expect(await one.tuning.finishedRuns("a/b", 5)).toMatchObject([{ issue: 1, start: EVENT }]);

    const held = (await Promise.all([one.tuning.claimDue(), two.tuning.claimDue()])).filter(Boolean);
    expect(held).toMatchObject([{ ...target, schedule: "weekly" }]);
    await held[0]?.keep("plan", { text: "\0" });
    expect(await two.tuning.hold("a/b")).toBeNull();
    clock.now += 30_000;
    expect(await (await two.tuning.claimDue())?.recall("plan")).toEqual({ text: "\0" });
    await expect(held[0]?.keep("plan", null)).rejects.toThrow(Interrupted);

    await one.tuning.addVersion("A/b", { version: 1 });
    await expect(two.tuning.addVersion("a/b", { version: 1 })).rejects.toThrow("changed meanwhile");
    expect(await two.tuning.versions("a/b")).toEqual([{ version: 1 }]);
  });

  test("`config` shows a repository's tuned values until the App is uninstalled, capitals in its name or not", async () => {
    const { open, env } = await newSite();
    const store = await open();
    await store.accept(labelled("1", { repository: "Acme/Shop" }));
    await store.tuning.addVersion("Acme/Shop", { ...UNTUNED, version: 1, limits: { "agents.fixer.steps": 17 } });
    const { stderr } = await runCli(["config", "--repo", "Acme/Shop"], env);
    expect(stderr).toContain("Tuned for Acme/Shop (version 1):\n  agents.fixer.steps: 17");

    await store.housekeeping.purge({ installation: 1 });
    expect(await store.tuning.versions("Acme/Shop")).toEqual([]);
  });

  test("a database from a newer version is refused untouched", async () => {
    const { connect, env } = await newSite();
    const { db, close } = await connect();
    await sql`delete from kysely_migration where name >= '003'`.execute(db);
    await sql`insert into kysely_migration values ('999', '2999-01-01')`.execute(db);
    await expect(openStore(env)).rejects.toThrow("a newer Fix-Me wrote it");
    await expect(inspectStore(env)).rejects.toThrow("a newer Fix-Me wrote it");
    const { rows } = await sql`select name from kysely_migration order by name`.execute(db).finally(close);
    expect(rows).toEqual([{ name: "001" }, { name: "002" }, { name: "999" }]);
  });
});
