import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runFile } from "../../../src/app/web/run-page.js";
import { parseJournal } from "../../../src/core/journal/file.js";
import { termsIn } from "../../../src/jobs/run/job.js";
import { runCli } from "../../support/cli.js";
import { makeRepository } from "../../support/git.js";
import { runFix } from "../../support/run.js";
import { CART, CART_ISSUE } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";

/** Written by version 0.1.0, on the cart: a patch that breaks two tests, and then the right one. */
const FILE = join(import.meta.dirname, "fixtures/journal-1.jsonl");
const TEXT = readFileSync(FILE, "utf8");

test("a journal of format 1 shows its verdicts on the run's page", () => {
  const events = parseJournal("old", TEXT);
  const page = runFile(events, {}, null);
  expect(page).toContain("0 of 2 other tests still passing");
  expect(page).toContain("2 of 2 other tests still passing");
});

test("settings that it does not know get their defaults", () => {
  const [start] = parseJournal("old", TEXT.replace(/"label":"fix-me",/, ""));
  expect(termsIn([start])?.config).toMatchObject({ label: "fix-me", search: { method: "none" } });
});

test("a run that it holds is resumed with no call paid for again", async () => {
  const repository = makeRepository(CART);
  const base = JSON.parse(TEXT.split("\n")[0]).data.base.commit;
  const past = parseJournal("old", TEXT.replaceAll(base, repository.head)).filter(({ kind }) => kind !== "end");
  const run = await runFix({ repository, past });
  expect([run.outcome, run.requests.length]).toEqual(["fixed", 0]);
  expect(run.report).toContain("| Existing tests | ✅ 2 pass | ✅ 2 pass |");
});

test("it replays, even where its model would count at a rate that passes the cap", async () => {
  const issue = join(scratchFolder(), "issue.md");
  writeFileSync(issue, `# ${CART_ISSUE.title}\n\n${CART_ISSUE.body}\n`);
  const journal = join(scratchFolder(), "journal.jsonl");
  writeFileSync(journal, TEXT.replaceAll("gpt-4.1", "gpt-99"));
  const { stdout } = await runCli(["fix", makeRepository(CART).dir, "--issue", issue, "--replay", journal, "--json"]);
  expect(JSON.parse(stdout).cost.usd).toBeNull();
  expect(JSON.parse(stdout)).toMatchObject({ outcome: "fixed", evidence: { test_files: { ran: 2, total: 2 } } });
  expect(JSON.parse(stdout).challenge.undone).toContain("the replayed journal has no challenge");
});
