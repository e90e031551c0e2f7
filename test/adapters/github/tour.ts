import { hostOf } from "../../../src/adapters/github/host.js";
import { claimApp } from "../../../src/adapters/github/manifest.js";
import { readRegistration, tokenHolder } from "../../../src/adapters/github/registration.js";
import type { CheckRequest } from "../../../src/core/ports/collaboration.js";
import { APP, type HostedPullRequest, MAINTAINER } from "../../support/github/index.js";
import { MANIFEST_CODE } from "../../support/github/routes/registration.js";
import { BRANCH, fixOn, type installed, PULL, signal } from "./rig.js";

type Rig = Awaited<ReturnType<typeof installed>>;

const CONFIG = ".github/fix-me.yml";
const TARGET = { installation: APP.installation, repository: "acme/shop", name: "acme/shop" };

/** The life of an installation, in which the App makes every call that it can, and GitHub sends every event. */
export async function tour(rig: Rig) {
  await register(rig);
  const pull = await publish(rig);
  await review(rig, pull);
  await check(rig, pull);
  await lookBack(rig, pull);
  await leave(rig);
  await rig.github.webhooks.settled();
}

async function register({ github }: Rig) {
  await claimApp(hostOf(github.env), MANIFEST_CODE);
  const registration = await readRegistration(github.env);
  await registration.installations();
  await registration.hook();
  await tokenHolder(github.env, github.credentials.personalToken(MAINTAINER));
}

async function publish({ github, app, repo, issue, forge }: Rig) {
  repo.push("trunk", { [CONFIG]: "label: fix-me\n" });
  github.webhooks.down = true;
  await issue.label("fix-me");
  github.webhooks.down = false;
  for (const { id } of await app.deliveries.missed(0)) await app.deliveries.redeliver(id);
  await app.deliveries.repositories();
  await app.deliveries.repositoryAt(repo.name);
  await issue.say("It is the empty cart.", "stranger");
  issue.edit({ title: "An empty cart crashes", body: "Try it." });
  await app.deliveries.labelled(TARGET, "fix-me", () => false);
  await forge.readIssue();
  await forge.wasEditedByOutsider(issue.number);
  await forge.readConfigFiles();
  for (const body of ["Working", "Fixed"]) await forge.ensureComment({ key: "status", body });

  for (let person = 0; person < 12; person++) issue.comment("+1", `person-${person}`);
  await forge.readIssue();
  const picture = github.attach(Buffer.from("png"), "image/png", true);
  issue.comment(picture);
  await forge.readAttachment(picture);

  repo.rulesets.push({ rule: "creation", bypass: "always" });
  await forge.checkPush(BRANCH, await forge.checkout(null, signal));
  repo.protections.set("trunk", { requiresSignatures: true });
  await forge.ensureBranch(await fixOn(forge));
  github.faults.requireSignatures = "ruleset";
  await forge.ensureBranch(await fixOn(forge, { "cart.js": "better\n", old: null }));
  await forge.ensurePullRequest({ ...PULL, reviewer: "stranger" });
  await forge.ensurePullRequest({ ...PULL, draft: true, body: "Fixes #1, perhaps" });
  await forge.ensurePullRequest({ ...PULL, reviewer: MAINTAINER, extras: { labels: [], reviewers: ["acme/core"] } });
  return repo.pullRequests[0] as HostedPullRequest;
}

async function review({ repo, forge }: Rig, pull: HostedPullRequest) {
  const comments = [1, null].map((line) => ({ path: "cart.js", line, body: "Why?" }));
  const { id, threads } = await pull.review({ body: "Nearly.", comments });
  const thread = threads[0]?.comments[0]?.id ?? 0;
  await pull.say("/fix-me cost");
  await pull.label("bug");
  await forge.react({ kind: "issue", id: pull.comments[0]?.id ?? 0 }, "+1");
  await forge.react({ kind: "line", id: thread }, "eyes");
  for (const body of ["Because.", "Because of null."]) {
    await forge.ensureReply({ pull: pull.number, thread, key: "run-1", body });
  }
  await forge.ensureResolved(pull.number, [thread]);
  const suggestions = [{ path: "cart.js", firstLine: 1, line: 1, body: "```suggestion\nbest\n```" }];
  await forge.ensureSuggestions({ pull: pull.number, commit: pull.headCommit, key: "run-2", body: "So.", suggestions });
  for (const label of ["fix-me: error", null]) await forge.ensureLabel(label, ["fix-me: error"]);
  await forge.readLinked?.(pull.number);
  await forge.readReview(pull.number, id);
  await forge.readThreads(pull.number);
  await forge.readPullRequest(pull.number);
  await forge.pushedAt(BRANCH, repo.push(BRANCH, { notes: "mine\n" }));
}

async function check({ repo, forge }: Rig, { headCommit: commit }: HostedPullRequest) {
  await repo.ci.finish(commit, { name: "test", conclusion: "failure", log: "FAIL" });
  await repo.ci.status(commit, { context: "jenkins", state: "failure" });
  const annotations = Array.from({ length: 51 }, (_, index) => ({ path: CONFIG, line: index + 1, message: "No." }));
  const request: CheckRequest = {
    commit,
    name: "Fix-Me",
    conclusion: "failure",
    title: "No",
    summary: "No.",
    annotations,
  };
  await forge.ensureCheck(request);
  await forge.readCheck(commit, request.name);
  await forge.readWorkflowRuns(commit);
  await forge.readJobLog((await forge.readCi(commit))[0]?.job ?? 0);

  const proposal = await repo.openPullRequest({ files: { [CONFIG]: "lable: x\n" }, by: "stranger", fork: true });
  await forge.proposedConfig(proposal.number, proposal.headCommit);
  await proposal.close();
  await proposal.reopen();
  await forge.openPullRequests();
  await forge.pullRequestsClaiming(1);
  await forge.openIssues("bug", 10);
}

async function lookBack({ app }: Rig, pull: HostedPullRequest) {
  await pull.mergeIn();
  const archive = app.archive(TARGET, signal);
  await archive.closedSince(0);
  for (const solved of await archive.solvedIssues()) await archive.stateBeforeFix(solved);
  for (const body of ["One", "Two"]) await archive.ensureReport({ title: "Tuning", body, known: null, mayOpen: true });
}

async function leave({ github, repo, issue }: Rig) {
  await issue.unlabel("fix-me");
  await issue.remove(github.addRepository("acme/docs", { files: {} }));
  await (await repo.openIssue({ title: "Spam", author: "stranger" })).remove();
  await github.removeFromInstallation(repo);
  await github.changeInstallation("added", repo);
  await github.endInstallation("suspend");
  await github.endInstallation("deleted");
}
