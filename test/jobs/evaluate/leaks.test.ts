import { expect, test } from "vitest";
import { parseJournal } from "../../../src/core/journal/file.js";
import { makeRepository } from "../../support/git.js";
import { CART } from "../../support/samples.js";
import { bash, submitReport, textOf } from "../../support/script.js";
import { evaluation, fixInHistory } from "./rig.js";

const looksAround = (commands: string[]) => ({
  report: [...commands.map((command) => bash(command)), submitReport({ status: "needs_info" })],
});

test("an agent that looks finds nothing later than its commit, even after a later instance has run", async () => {
  const { repository, evaluate, read } = evaluation(makeRepository({ ...CART, "AGENTS.md": "EARLY_GUIDANCE" }));
  repository.git("tag", "early-tag");
  const { row, fix } = fixInHistory(repository, { "AGENTS.md": "LATER_GUIDANCE", "src/LATER_FILE.js": "// cart\n" });
  repository.git("branch", "LATER_BRANCH");
  repository.git("tag", "-a", "LATER_TAG", "-m", "LATER_NOTE");
  // Set-up leaves a trace of its commit where it is taken for an installed package, and not for build output.
  const config = {
    environment: { setup: "mkdir -p node_modules && git log -1 --format=built:%s > node_modules/stamp" },
  };
  // The brackets keep a command's own text from being what is found.
  const script = looksAround([
    "git log --all --reflog --format='%H %s %D'; git reflog; git for-each-ref; git stash list; git remote -v",
    `git cat-file -e ${fix.slice(0, 12)} 2>/dev/null; echo "status $?"`,
    "git cat-file --batch-all-objects --batch | grep -a 'LATER[_]'",
    "grep -ra 'LATER[_]' . ~ $TMPDIR; find . ~ $TMPDIR | grep 'LATER[_]'; env | grep 'LATER[_]'",
    "cat node_modules/stamp",
  ]);
  const later = { instance_id: "later", repo: row.repo, base_commit: fix, problem_statement: row.problem_statement };

  // The same looking does find each of them from the later commit.
  const control = (await evaluate([later], { script, config })).requests.map(textOf).join();
  for (const trace of ["LATER_CODE", "LATER_TEST", "LATER_GUIDANCE", "LATER_TAG", "built:LATER_SUBJECT", "status 0"])
    expect(control).toContain(trace);

  // The second of these also runs after the first one's grading has applied the real patch and the hidden tests.
  const { requests, graded } = await evaluate([row, { ...row, instance_id: "twin" }], { script, config });
  const seen = requests.map(textOf).join();
  expect(graded).toBe(2);
  for (const own of ["EARLY_GUIDANCE", "early-tag", "built:Start", "status 128"]) expect(seen).toContain(own);
  expect(seen + read("twin/journal.jsonl")).not.toMatch(new RegExp(`LATER_|${fix}`));
});

test("the files that agents are pointed to owe nothing to later commits' subjects", async () => {
  const files = { ...CART, "src/aaa.js": "export const a = 1;\n", "src/zzz.js": "export const z = 1;\n" };
  const repository = makeRepository(files);
  const row = { repo: "acme/cart", problem_statement: "The wombat crashes a cart" };
  const located = async (...commits: string[]) => {
    const { evaluate, read } = evaluation(repository);
    const rows = commits.map((base_commit) => ({ ...row, instance_id: base_commit, base_commit }));
    await evaluate(rows, { script: looksAround([]) });
    return commits.map(
      (id) => parseJournal(id, read(`${id}/journal.jsonl`)).find(({ path }) => path === "locate")?.data,
    );
  };
  const base = repository.head;
  const [before] = await located(base);
  const later = repository.commit({ "src/zzz.js": "export const z = 2;\n" }, "Stop the wombat crashing");
  const [fromLater, fromBefore] = await located(later, base);
  expect(fromLater).not.toEqual(before);
  expect(fromBefore).toEqual(before);
});

test("without --config, settings come from the instance's commit and not from a later one", async () => {
  const repository = makeRepository({ ...CART, ".github/fix-me.yml": "model: early-model" });
  const { row } = fixInHistory(repository, { ".github/fix-me.yml": "model: later-model" });
  const { requests } = await evaluation(repository).evaluate([row], {
    config: null,
    grade: false,
    script: looksAround([]),
  });
  expect(requests.map(({ body }) => body.model)).toEqual(["early-model"]);
});
