import { describe, expect, test } from "vitest";
import { MAINTAINER } from "../../support/github/index.js";
import { CART } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, edit, submitPatch } from "../../support/script.js";
import { BRANCH, withPullRequest } from "../follow-up/rig.js";

const CONFIG = `pull_request:
  ci: run
  sign_off: true
  labels: [bot]
  reviewers: [stranger, "@acme/core"]
  trailers: ["Assisted-by: Fix-Me ({model})"]
`;
const onCart = (body: string) => ({ path: "src/cart.js", line: 2, body });

describe("Fix-Me keeps its pull request tidy", () => {
  needsSandbox("bubblewrap");

  test("through a change of approach, a rebase, a limit on commits, a conflict and its closing", async () => {
    const app = await withPullRequest({ config: CONFIG });
    const { pull, repository } = app;
    const subjects = () => repository.git("log", "--format=%s", `main..${BRANCH}`).split("\n");
    const trailers = () => repository.git("log", "-1", "--format=%(trailers:only)", BRANCH);
    expect(pull).toMatchObject({ labels: ["bot"], reviewers: [MAINTAINER], teamReviewers: ["core"] });
    expect(trailers()).toMatch(/^Assisted-by: Fix-Me \([^{]+\)\nFix-Me-Seal: \w+\nSigned-off-by: /);
    const [first] = subjects();

    const replies = () => [
      { thread: pull.threads[0].comments[0].id, reply: "Done." },
      { thread: pull.threads[1].comments[0].id, reply: "It is clearer as it is.", done: false },
    ];
    await app.follow(
      () => pull.review({ comments: [onCart("Return early."), onCart("Rename it.")] }),
      () => [
        edit("src/cart.js", "  return", "  if (prices.length === 0) return 0;\n  return"),
        submitPatch("Good point, thanks!", {
          title: "Return early",
          commit_body: "An empty cart needs no sum.",
          pull_request: { title: "Return early for an empty cart", description: "It returns 0 at once." },
          replies: replies(),
        }),
      ],
    );
    expect(app.message()).toMatch(/^Return early\n\nAn empty cart needs no sum\.\n\nAssisted-by/);
    expect(pull.title).toBe("Return early for an empty cart");
    expect(pull.body).toContain("It returns 0 at once.");
    expect(pull.body).not.toContain("Start the sum at zero");
    expect(pull.threads.map(({ resolved }) => resolved)).toEqual([true, false]);

    app.github.faults.requireSignatures = "ruleset";
    const paid = app.asked().length;
    const moved = repository.push("main", { "NOTES.md": "New.\n" });
    expect(await app.follow(() => pull.say("/fix-me rebase"))).toMatch(/rebased the branch[\s\S]*Verified/);
    expect(subjects()).toEqual(["Return early", first]);
    expect(repository.git("rev-parse", `${BRANCH}~2`)).toBe(moved);
    expect(app.asked()).toHaveLength(paid);
    app.github.faults.requireSignatures = null;

    // Something has been spent today, so a cap of the whole day's budget does not fit.
    await pull.say("/fix-me rebase --budget 20");
    await app.says(/waiting its turn/, pull);
    expect(pull.comments.at(-1)?.body).toMatch(/^<!-- fix-me:follow-up-/);
    await pull.say("/fix-me stop");
    await app.says(/cancelled.*before it started/, pull);

    pull.title = "A person's title";
    pull.body = pull.body.replace("at once.", "at once, as agreed.");
    await app.follow(
      () => pull.say("/fix-me say why in a comment"),
      [
        edit("src/cart.js", "export", "// Zero when empty.\nexport"),
        submitPatch("Added.", { commit_limit: 1, pull_request: { title: "Other", description: "It has a comment." } }),
      ],
    );
    expect(subjects()).toEqual(["A person's title"]);
    expect(app.message()).toMatch(/It has a comment\.\n\nFixes #1\n\nAssisted-by/);
    expect(pull.title).toBe("A person's title");
    expect(pull.body).toMatch(/as agreed\.\n\nSince then: It has a comment\./);

    const rounded = CART["src/cart.js"].replace(/return (.*);/, "return Math.round($1);");
    const clashing = repository.push("main", { "src/cart.js": rounded });
    expect(await app.says(/conflicts with `main`/, pull)).toMatch(/in `src\/cart.js`[\s\S]*`\/fix-me rebase`/);
    const resolved = rounded.replace("+ price)", "+ price, 0)");
    const said = await app.follow(
      () => pull.say("@fix-me rebase and squash"),
      [bash(`cat > src/cart.js <<'END'\n${resolved}END`), submitPatch("Kept both.")],
    );
    expect(said).toMatch(/check how it resolved `src\/cart.js`[\s\S]*Verified/);
    expect([repository.git("log", "-1", "--format=%P", BRANCH), app.file("src/cart.js")]).toEqual([clashing, resolved]);

    const theirs = repository.push(BRANCH, { "MINE.md": "Mine.\n" });
    await pull.say("/fix-me rebase --squash");
    expect(await app.says(/did not rebase/, pull)).toContain("`/fix-me retry`");
    expect(app.head()).toBe(theirs);

    expect(app.issue.labels).toEqual(["fix-me", "fix-me: fixed"]);
    await pull.close();
    await app.says(/#2 was closed without a merge/);
    await app.github.until(() => app.issue.labels.join() === "fix-me,fix-me: not fixed");
    expect(app.issue.comments).toHaveLength(1);
  });
});
