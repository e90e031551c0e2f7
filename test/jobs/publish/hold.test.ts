import { expect, test } from "vitest";
import { resolveConfig } from "../../../src/core/config/file.js";
import {
  asHeld,
  hasBanner,
  holdNote,
  isDraftAnyway,
  isHeldFor,
  withoutBanner,
} from "../../../src/jobs/publish/hold.js";
import { installed } from "../../adapters/github/rig.js";
import type { HostedIssue } from "../../support/github/index.js";

test("a maintainer's issue is held for each way in which an outsider's words can be in it, and for no other", async () => {
  const { app, repo } = await installed();
  const ways: Record<string, (issue: HostedIssue) => unknown> = {
    "their own edit": (issue) => issue.edit({ title: "Carts", body: "More." }),
    "a bot's comment": (issue) => issue.editComment(issue.comment("90%", "coverage[bot]"), "91%"),
    "a stranger's comment": (issue) => issue.comment("Me too.", "stranger"),
    "an App's edit, later mended": (issue) => [
      issue.edit({ body: "Synced." }, "sync[bot]"),
      issue.edit({ body: "Synced!" }),
    ],
    "a new title from a former member": (issue) => issue.edit({ title: "Carts" }, "leaver"),
    "an App's edit of their comment": (issue) => issue.editComment(issue.comment("Hm."), "Synced.", "sync[bot]"),
  };
  const held = [];
  for (const [way, act] of Object.entries(ways)) {
    const issue = await repo.openIssue({ title: "Cart", body: "It crashes." });
    act(issue);
    const forge = app.forge({ installation: repo.installation, repository: repo.name, issue: issue.number });
    if (await isHeldFor(forge, resolveConfig(), await forge.readIssue())) held.push(way);
  }

  expect(held).toEqual(Object.keys(ways).slice(2));
});

test.each([true, false])("a held pull request remembers that it would be a draft anyway: %s", (draft) => {
  const held = asHeld({ body: `Mine.\n\n${holdNote({ isHeld: true, hearsCommands: true })}\n\nMore.`, draft });
  const edited = { ...held, body: held.body.replaceAll("\n", "\r\n") };

  expect([held.draft, hasBanner(edited), isDraftAnyway(edited)]).toEqual([true, true, draft]);
  expect(withoutBanner(edited.body)).toBe("Mine.\r\n\r\nMore.");
});
