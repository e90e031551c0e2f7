import { expect, test } from "vitest";
import type { Dependency } from "../../../src/core/errors.js";
import { type ClaimedRun, type QueueLine, type Store, SUSPECT_MS } from "../../../src/core/ports/store.js";
import { claimNext } from "../../support/claim.js";
import { EVENT, labelled, next, onBothStores, queueWork } from "./rig.js";

const DELAY_MS = 5000;
const LIMIT_MS = 3 * 86_400_000;
const REPLY = { ...EVENT, path: "reporter/1", kind: "model" as const };

const obstacle = (of: Dependency) => ({ of, needsMending: false, message: "Down.", isQuiet: false });
const park = (run: ClaimedRun, of: Dependency = "provider") =>
  run.leave({ kind: "parked", obstacle: obstacle(of), delayMs: DELAY_MS, workedMs: 7 });
const tell = (run: ClaimedRun) =>
  run.leave({ kind: "held", obstacle: run.heldBy, told: true, delayMs: 0, limitMs: LIMIT_MS });
const issues = (...numbers: number[]) => numbers.map((issue) => labelled(`${issue}`, { issue }));

/** Takes every run that the line offers. */
async function drain(store: Store, line: QueueLine) {
  const runs: ClaimedRun[] = [];
  for (let run = await claimNext(store, line); run; run = await claimNext(store, line)) runs.push(run);
  return runs;
}
const names = (runs: ClaimedRun[]) => runs.map(({ trigger }) => trigger.delivery).sort();

onBothStores((newSite) => {
  test.each<[Dependency, string[]]>([
    ["provider", []],
    ["disk", []],
    ["installation", ["other owner"]],
    ["settings", ["2", "other owner", "other repository"]],
    ["registry", ["other owner", "other repository"]],
  ])("an outage of %s lets only %j go on", async (of, free) => {
    const store = await (await newSite()).open();
    await queueWork(store, ...issues(1));
    const first = await next(store, "work");
    await queueWork(
      store,
      ...issues(2),
      labelled("other repository", { repository: "a/c" }),
      labelled("other owner", { repository: "x/y", installation: 2 }),
    );
    await park(first, of);
    expect(names(await drain(store, "work"))).toEqual(free);
    expect(await drain(store, "held")).toHaveLength(3 - free.length);
  });

  test("a fault in the settings holds the runs that met it, and a command that avoids it takes a label's place", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await queueWork(store, ...issues(1, 2));
    const parked = await drain(store, "work");
    for (const run of parked) await park(run, "settings");
    clock.now += DELAY_MS;
    expect(names(await drain(store, "held"))).toEqual(["2"]);

    await queueWork(store, labelled("cheaper", { issue: 1, kind: "comment", text: "/fix-me --budget 0.5" }));
    await park(await next(store, "work"), "settings");
    const command = await next(store, "work");
    expect(command.trigger.delivery).toBe("cheaper");
    expect(await command.takeTurn({ capUsd: 0.5, opensPullRequest: true }, () => null)).toBeNull();
    await command.finish("fixed");
    clock.now += DELAY_MS;
    expect(await drain(store, "work")).toEqual([]);
  });

  test("of two workers' runs that meet an outage at once, one tries again, and its first reply frees the rest", async () => {
    const { open, clock } = await newSite();
    const [one, two] = [await open(), await open()];
    await queueWork(one, ...issues(1, 2, 3));
    await Promise.all([await next(one, "work"), await next(two, "work")].map((run) => park(run)));
    expect(await drain(one, "work")).toEqual([]);

    clock.now += DELAY_MS;
    const held = await drain(two, "held");
    expect(held.map(({ heldBy }) => heldBy?.of)).toEqual(["provider", "provider"]);
    for (const run of held) await tell(run);
    expect(await drain(two, "held")).toEqual([]);
    expect((await one.records.queue()).parked).toEqual({ provider: 3 });
    expect((await one.records.run(held[0].id))?.status).toBe("parked");

    const [probe, ...others] = await drain(two, "work");
    expect([probe.parked, probe.workedMs, others]).toEqual([{ of: "provider", forMs: DELAY_MS }, 7, []]);
    await probe.append(EVENT);
    expect(await drain(one, "work")).toEqual([]);
    await probe.append(REPLY);
    expect(names(await drain(one, "work"))).toEqual(names(held));
  });

  test("cancelling the run that holds the others back wakes it, and lets the next one try", async () => {
    const store = await (await newSite()).open();
    await queueWork(store, ...issues(1, 2));
    await park(await next(store, "work"));
    await store.cancel({ installation: 1, issue: 1, at: 100, reason: "stop" });
    expect(names(await drain(store, "cancelled"))).toEqual(["1"]);
    expect(names(await drain(store, "work"))).toEqual(["2"]);
  });

  test.each([
    ["another run's end does not cut a run's wait short", false, []],
    ["a retry cuts a run's wait short", true, ["2"]],
  ])("%s, when it comes during the try that fails", async (_, isRetried, early) => {
    const store = await (await newSite()).open();
    await queueWork(store, ...issues(1, 2));
    await park(await next(store, "work"));
    await tell(await next(store, "held"));
    await store.cancel({ installation: 1, issue: 1, at: 100, reason: "stop" });
    const second = await next(store, "work");
    if (isRetried) await store.reviveIssue("a/b", 2);
    await (await next(store, "cancelled")).finish("cancelled");
    await park(second);
    expect(names(await drain(store, "work"))).toEqual(early);
  });

  test("a run that is held is offered again when its days are up", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await queueWork(store, ...issues(1, 2));
    await park(await next(store, "work"));
    await tell(await next(store, "held"));
    clock.now += LIMIT_MS - 1;
    expect(await drain(store, "held")).toEqual([]);
    clock.now += 1;
    expect((await next(store, "held")).parked?.forMs).toBe(LIMIT_MS);
  });

  test("a run that fails for a reason of its own holds the others back for minutes, not days", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await queueWork(store, ...issues(1, 2, 3));
    await park(await next(store, "work"));
    clock.now += SUSPECT_MS;
    await park(await next(store, "work"));
    clock.now += DELAY_MS;
    const scouts = await drain(store, "work");
    expect(names(scouts)).toEqual(["2"]);
    await scouts[0].append(REPLY);
    await park(await next(store, "work"));
    expect(names(await drain(store, "work"))).toEqual(["3"]);
  });

  test("in a long outage, no more than two runs of a repository are ever started", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await queueWork(store, ...issues(1, 2, 3, 4));
    const tried: ClaimedRun[] = [];
    for (let round = 0; round < 6; round++, clock.now += SUSPECT_MS) {
      tried.push(await next(store, "work"));
      await park(tried[round]);
    }
    expect(new Set(names(tried))).toEqual(new Set(["1", "2"]));
  });

  test("a merge revives what waits for the repository, a retry what holds its issue back, and errands never wait", async () => {
    const store = await (await newSite()).open();
    await queueWork(store, ...issues(1, 2));
    await park(await next(store, "work"), "settings");
    await store.reviveRepository("a/b");
    await park(await next(store, "work"), "provider");
    await store.reviveRepository("a/b");
    expect(await drain(store, "work")).toEqual([]);

    await tell(await next(store, "held"));
    expect([await store.reviveIssue("a/b", 9), await store.reviveIssue("a/b", 2)]).toEqual([false, true]);
    const trigger = labelled("check", { issue: 3 });
    await store.accept(trigger);
    await (await next(store, "intake")).leave({ kind: "work", job: "check", trigger, isErrand: true });
    expect(names(await drain(store, "work"))).toEqual(["1", "check"]);
  });

  test("a parked `reproduce` is woken by a retry, and not by a request for a fix", async () => {
    const store = await (await newSite()).open();
    const trigger = labelled("reproduce");
    await store.accept(trigger);
    await (await next(store, "intake")).leave({ kind: "work", job: "reproduce", trigger });
    await park(await next(store, "work"));
    expect([await store.reviveIssue("a/b", 1), await store.reviveIssue("a/b", 1, true)]).toEqual([false, true]);
    expect(names(await drain(store, "work"))).toEqual(["reproduce"]);
  });
});
