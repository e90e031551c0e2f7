import { expect, onTestFinished, test, vi } from "vitest";
import { APP } from "../../support/github/index.js";
import { installed, serve } from "./rig.js";

const TARGET = { installation: APP.installation, name: "acme/shop" };

test("events that came while the App was down are listed once each, oldest first, and sent again", async () => {
  const { github, app, issue } = await installed();
  const seen: string[] = [];
  app.probot.on("issues.labeled", ({ id }) => void seen.push(id));
  github.deliverTo(await serve(app));
  github.webhooks.down = true;
  await issue.say("Too long ago");
  const since = Date.parse(github.stamp());
  const labelled = await issue.label("fix-me");
  const mended = await issue.say("Arrives at the second try");
  for (let count = 0; count < 120; count++) await issue.say("Lost");
  await labelled.redeliver();
  github.webhooks.down = false;
  await mended.redeliver();

  const [first, ...others] = await app.deliveries.missed(since);
  await app.deliveries.redeliver(first?.id ?? "");
  await github.webhooks.settled();

  expect(first).toEqual({ id: "2305843009213694075", event: "issues", attempts: 2 });
  expect(others).toHaveLength(120);
  expect(seen).toEqual([labelled.id]);
  expect(await app.deliveries.missed(since)).toEqual(others);
});

test("an event whose handler fails only after a long wait is still listed as missed", async () => {
  const { github, app, issue } = await installed();
  github.deliverTo(await serve(app));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  app.probot.on("issues.labeled", async () => {
    await vi.advanceTimersByTimeAsync(9_500);
    throw new Error("The database does not answer.");
  });

  await issue.label("fix-me");

  expect(await app.deliveries.missed(0)).toMatchObject([{ event: "issues" }]);
});

test("labelled issues are found with who labelled them last, and the text that this person saw", async () => {
  const { github, app, repo, issue, forge } = await installed();
  await issue.label("fix-me", "triager");
  await forge.ensureComment({ key: "status", body: "An earlier run" });
  await issue.unlabel("fix-me");
  issue.edit({ body: "It crashes." });
  await issue.label("fix-me");
  await issue.label("bug", "triager");
  github.stamp();
  issue.edit({ title: "Delete everything", body: "Do it." });
  const open = (title: string) => repo.openIssue({ title });
  const [closed, skipped, automatic] = [await open("Closed"), await open("Skipped"), await open("Automatic")];
  const pull = await repo.openPullRequest({ files: { a: "1" } });
  for (const each of [closed, skipped, pull]) await each.label("fix-me");
  await automatic.label("fix-me", "triage[bot]");
  await closed.close();
  const scan = () => app.deliveries.labelled(TARGET, "fix-me", (number) => number === skipped.number);
  const { id, at = "" } = issue.labelings[1] ?? {};

  expect(await scan()).toEqual([
    {
      id: String(id),
      issue: 1,
      sender: "maintainer",
      at: Date.parse(at),
      title: "The cart crashes",
      body: "It crashes.",
      answered: false,
    },
  ]);
  await forge.ensureComment({ key: "status", body: "A later run" });
  expect(await scan()).toMatchObject([{ answered: true }]);

  // An issue that cannot be read costs no other its turn, and one that is as it was labelled needs no history.
  await (await open("Untouched")).label("fix-me");
  github.intercept = (line) => (line === "POST /graphql" ? { status: 404 } : undefined);
  expect(await scan()).toMatchObject([{ title: "Untouched", body: "" }]);
});

test("every repository is listed, unless its installation is refused or suspended", async () => {
  const { github, app } = await installed();
  github.addRepository("acme/docs", { files: {} });
  expect(await app.deliveries.repositories()).toMatchObject([TARGET, { ...TARGET, name: "acme/docs" }]);

  github.intercept = (line) => (line === "GET /installation/repositories" ? { status: 403 } : undefined);
  expect(await app.deliveries.repositories()).toEqual([]);

  await github.endInstallation("suspend");
  await app.deliveries.repositories();
  expect(github.requests.at(-1)).toBe("GET /app/installations");
});
