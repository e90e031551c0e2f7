import { expect, test } from "vitest";
import { MAX_ATTACHMENT_BYTES } from "../../../src/adapters/github/attachments.js";
import { startGitHub } from "../../support/github/index.js";
import { explanation, installed, signal } from "./rig.js";

test("an issue is read with all of people's comments, and none of any bot's", async () => {
  const { forge, issue, repo } = await installed();
  await issue.label("fix-me");
  await forge.ensureComment({ key: "status", body: "Working" });
  issue.comment("Coverage fell", "coverage[bot]");
  for (let count = 0; count < 100; count++) issue.comment("+1", "stranger");
  issue.comment("Look in cart.js");

  const read = await forge.readIssue();

  expect(read).toMatchObject({ number: 1, body: "", author: "reporter", open: true, labels: ["fix-me"] });
  expect(read?.comments.slice(99)).toEqual([
    { author: "stranger", body: "+1", trusted: false },
    { author: "maintainer", body: "Look in cart.js", trusted: true },
  ]);
  await issue.close();
  expect(await forge.readIssue()).toMatchObject({ open: false });
  repo.issues.delete(1);
  expect(await forge.readIssue()).toBeNull();
});

test("an issue that moved to another repository is gone, but one in a renamed repository is not", async () => {
  const { github, forge, newRun } = await installed();
  const other = github.addRepository("acme/other", { files: {} });
  await other.openIssue({ title: "Over here" });
  const redirecting = (pattern: RegExp) => (request: string) => {
    const rest = pattern.exec(request)?.[1];
    return rest === undefined ? undefined : { status: 301, headers: { location: other.apiUrl + rest } };
  };

  github.intercept = redirecting(/shop(\/issues.*)/);
  expect(await forge.readIssue()).toBeNull();
  github.intercept = redirecting(/shop(.*)/);
  expect(await newRun().readIssue()).toMatchObject({ title: "Over here" });
});

test("only those who may push count as writers", async () => {
  const { forge, repo } = await installed();
  const roles = ["read", "triage", "write", "maintain", "admin"] as const;
  for (const role of roles) repo.roles.set(role, role);

  const answers = await Promise.all([...roles, "stranger"].map((login) => forge.mayWrite(login)));

  expect(answers).toEqual([false, false, true, true, true, false]);
});

test("settings come from default branches only, the owner's before the repository's", async () => {
  const { github, forge, repo } = await installed();
  repo.push("feature", { ".github/fix-me.yml": "label: unreviewed\n" });
  expect(await forge.readConfigFiles()).toEqual([]);

  github.addRepository("acme/.github", { files: { ".github/fix-me.yml": "label: acme\n" } });
  repo.push("trunk", { ".github/fix-me.yaml": "\ufefflabel: répare\n" });
  expect(await forge.readConfigFiles()).toEqual([
    { name: "acme/.github/.github/fix-me.yml", text: "label: acme\n" },
    { name: ".github/fix-me.yaml", text: "label: répare\n" },
  ]);

  repo.push("trunk", { ".github/fix-me.yml": "#".repeat(1_100_000) });
  expect(await explanation(forge.readConfigFiles())).toContain(".github/fix-me.yml, line 1: it is too large");
});

test("a checkout starts from the default branch, whatever its name, with a token that can only read it", async () => {
  const { github, forge, repo, newRun } = await installed();
  const release = repo.push("release/1", { "cart.js": "older\n" });
  const trunk = repo.branches.trunk;

  const checkouts = await Promise.all([forge.checkout(null, signal), newRun().checkout("release/1", signal)]);

  expect(checkouts).toMatchObject([
    { branch: "trunk", commit: trunk, trustedCommit: trunk },
    { branch: "release/1", commit: release, trustedCommit: trunk },
  ]);
  expect(String(await checkouts[1].repository.readFile(release, "cart.js"))).toBe("older\n");
  expect(github.credentials.grants.at(-1)).toMatchObject({
    repositoryIds: [repo.id],
    permissions: { contents: "read" },
  });
  expect(await explanation(forge.checkout("1", signal))).toContain('has no branch "1"');
});

test("a cancelled run stops waiting for a fetch that hangs", async () => {
  const { github, forge } = await installed();
  const run = new AbortController();
  github.intercept = (request) => {
    if (!request.endsWith("git-upload-pack")) return undefined;
    run.abort(new Error("The label was removed"));
    return new Promise(() => {});
  };

  await expect(forge.checkout(null, run.signal)).rejects.toThrow("The label was removed");
});

test("a submodule on the same host is served in each form of address, and no other", async () => {
  const { github, forge } = await installed();
  const library = github.addRepository("acme/lib.js", { files: { "lib.c": "int x;" }, private: true });
  const commit = library.branches.main ?? "";
  const { submodule } = await forge.checkout(null, signal, "maintainer");

  const ssh = ["git@127.0.0.1:acme/lib.js.git", "ssh://git@127.0.0.1:22/acme/lib.js"];
  for (const url of ["../lib.js.git", "../../acme/lib.js", `${library.url}/`, ...ssh]) {
    expect(String(await (await submodule(url, commit))?.readFile(commit, "lib.c"))).toBe("int x;");
  }
  for (const url of ["http://localhost/acme/lib.js", "/acme/lib.js", library.dir, "../missing", "./lib.js"]) {
    expect(await submodule(url, commit)).toBeNull();
  }
  expect(await submodule("../lib.js", "1".repeat(40))).toBeNull();
});

test("a private submodule is served only to a run whose starter may read it", async () => {
  const { github, app, repo } = await installed();
  const library = github.addRepository("acme/payroll", { files: { a: "1" }, private: true });
  library.roles.set("reader", "read");
  async function isServed(sender?: string) {
    const forge = app.forge({ installation: repo.installation, repository: repo.name, issue: 1, sender });
    const { submodule } = await forge.checkout(null, signal);
    return (await submodule(library.url, library.branches.main ?? "")) !== null;
  }

  expect([await isServed("reader"), await isServed("contractor"), await isServed()]).toEqual([true, false, false]);
});

test("500 commenters cost a few requests, and only those who may write are trusted", async () => {
  const { github, forge, issue, repo } = await installed();
  for (let person = 0; person < 500; person++) issue.comment("+1", `person-${person}`);
  repo.roles.set("person-3", "write").set("person-4", "triage").set("person-499", "maintain");
  async function read() {
    github.requests.length = 0;
    const { comments } = await forge.readIssue();
    const asked = github.requests.filter((request) => request.includes("/collaborators"));
    return [comments.filter(({ trusted }) => trusted).map(({ author }) => author), asked.length];
  }

  expect(await read()).toEqual([["person-3", "person-499"], 1]);
  github.intercept = (request) => (request.endsWith("/collaborators") ? { status: 403 } : undefined);
  expect(await read()).toEqual([["person-499"], 11]);
});

test("a private repository's screenshots are read at their signed addresses, if this issue shows them", async () => {
  const { github, forge, issue } = await installed();
  const [opening, later, foreign] = ["one", "two", "six"].map((text) =>
    github.attach(Buffer.from(text), "image/png", true),
  );
  issue.edit({ body: `![Cart](${opening})` });
  issue.comment(`And ${later}`);

  const read = await Promise.all([opening, later, foreign].map((url) => forge.readAttachment(url)));

  expect(read.map((image) => image && atob(image.base64))).toEqual(["one", "two", null]);
});

test("a public repository gets public submodules, and never a private one", async () => {
  const { github, forge } = await installed({ isPrivate: false });
  const open = github.addRepository("others/open", { files: { a: "1" } });
  const secret = github.addRepository("acme/secret", { files: { a: "2" }, private: true });
  const { submodule } = await forge.checkout(null, signal);

  expect(await submodule(open.url, open.branches.main ?? "")).not.toBeNull();
  expect(await submodule(secret.url, secret.branches.main ?? "")).toBeNull();
});

test("an attachment is read only when it is GitHub's own image, of a bounded size", async () => {
  const { github, forge } = await installed();
  const elsewhere = await startGitHub();
  const foreign = elsewhere.attach(Buffer.from("png"), "image/png");
  github.intercept = (request) =>
    request.endsWith("/away") ? { status: 302, headers: { location: foreign } } : undefined;

  const read = await forge.readAttachment(github.attach(Buffer.from("png"), "image/png"));
  const unread = await Promise.all(
    [
      `${github.url}/user-attachments/assets/missing`,
      `${github.url}/user-attachments/assets/away`,
      github.attach(Buffer.from("<svg/>"), "image/svg+xml"),
      github.attach(Buffer.alloc(MAX_ATTACHMENT_BYTES + 1), "image/png"),
      foreign,
      "not a URL",
    ].map((url) => forge.readAttachment(url)),
  );
  await elsewhere.close();

  expect(read).toEqual({ mediaType: "image/png", base64: "cG5n" });
  expect(new Set(unread)).toEqual(new Set([null]));
  expect(elsewhere.requests).toEqual([]);
});
