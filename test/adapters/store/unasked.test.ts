import { expect, test } from "vitest";
import { UNASKED_KIND } from "../../../src/core/ports/store.js";
import { EVENT, labelled, next, onBothStores, queueWork } from "./rig.js";

onBothStores((newSite) => {
  test("unasked runs keep to their own line, yield to a maintainer's, and are counted by the UTC day", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await queueWork(store, labelled("asked", { issue: 1 }));
    for (const issue of [1, 2, 3]) {
      const trigger = labelled(`push-${issue}`, { kind: "pull-push", issue, commit: "c" });
      await store.accept(trigger);
      await (await next(store, "intake")).leave({ kind: "work", job: UNASKED_KIND, trigger, isErrand: true });
    }

    const unasked = await next(store, "unasked");
    expect(unasked.trigger.delivery).toBe("push-2");
    await unasked.append(EVENT);
    expect((await next(store, "work")).trigger.delivery).toBe("asked");
    expect(await store.ready("work")).toEqual([]);
    await queueWork(store, labelled("beside", { issue: 2 }));
    expect((await next(store, "work")).trigger.delivery).toBe("beside");
    expect(await store.unaskedToday("a/b")).toEqual({ begun: 1, waiting: 2 });

    const scope = { installation: 1, repository: "a/b", issue: 1, at: 100, reason: "newer" };
    expect(await store.cancel({ ...scope, kind: UNASKED_KIND })).toBe(1);
    clock.now += 24 * 3600_000;
    expect(await store.unaskedToday("a/b")).toEqual({ begun: 0, waiting: 1 });
  });
});
