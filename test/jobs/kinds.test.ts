import { expect, test } from "vitest";
import { commandIn } from "../../src/core/command.js";
import { commandsOf, kindsTaking } from "../../src/jobs/kind.js";
import { KINDS } from "../../src/jobs/kinds.js";

const commands = commandsOf(KINDS);

test("no two kinds share a name or a verb", () => {
  for (const names of [KINDS.map(({ name }) => name), commands.map(({ verb }) => verb)])
    expect([...new Set(names)]).toEqual(names);
});

test.each([
  [{ kind: "label" }, "fix"],
  [{ kind: "comment", text: "/fix-me retry" }, "fix"],
  [{ kind: "comment", text: "/fix-me check" }, "check"],
  [{ kind: "comment", text: "/fix-me stpo" }, "mistyped"],
  [{ kind: "pull-comment", pull: 2, text: "/fix-me add a test" }, "follow-up"],
  [{ kind: "pull-comment", pull: 2, text: "/fix-me cots" }, "mistyped"],
  [{ kind: "review", pull: 2, text: "Not like this." }, "follow-up"],
  [{ kind: "review", pull: 2, text: "/fix-me cost" }, "cost"],
  [{ kind: "ci", pull: 2 }, "follow-up"],
  [{ kind: "ci", pull: 2, noFailure: true }, "promote"],
  [{ kind: "pull-ready" }, "release-on-ready"],
  [{ kind: "pull-push" }, "check-settings"],
])("%j goes first to %s, and is queued at most once", (trigger, name) => {
  const taking = kindsTaking(KINDS, trigger, commandIn(trigger.text ?? "", commands));
  expect(taking.toSorted((a, b) => a.lane.localeCompare(b.lane))[0].name).toBe(name);
  expect(taking.filter(({ lane }) => lane === "work").length).toBeLessThanOrEqual(1);
});
