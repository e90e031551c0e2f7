import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openPostgres } from "../../../src/adapters/store/postgres.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { sqlStore } from "../../../src/adapters/store/store.js";
import { startApp } from "../../support/app.js";
import { runCli, startCli } from "../../support/cli.js";
import { POSTGRES_PASSWORD, query } from "../../support/postgres.js";
import { CART_ISSUE } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { EVENT, entryOf, eventually, labelled, next, queueWork, usePostgres } from "./rig.js";

describe("with PostgreSQL", () => {
  const server = usePostgres();
  needsSandbox("bubblewrap");

  test("a worker on another machine takes the run that `serve` has no slot for, and a full queue is refused", async () => {
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const app = await startApp({
      env: { DATABASE_URL: await server.createDatabase(), FIX_ME_CONCURRENCY: "1", FIX_ME_MAX_QUEUE: "2" },
      async respond(request) {
        if (request === app.provider.requests[0]) await released;
        return undefined;
      },
    });
    onTestFinished(release);
    await app.issue.label("fix-me");
    await eventually(() => expect(app.provider.requests).toHaveLength(1));
    const [second, third] = [await app.repository.openIssue(CART_ISSUE), await app.repository.openIssue(CART_ISSUE)];
    expect((await second.label("fix-me")).status).toBe(200);
    const refused = await third.label("bug");
    expect(refused.status).toBe(503);

    const worker = startCli(["worker"], { ...app.env, FIX_ME_DATA: scratchFolder(), LOG_LEVEL: "info" });
    onTestFinished(() => void worker.child.kill("SIGKILL"));
    await app.says(/opened #4/, second);
    expect(app.repository.pullRequests).toMatchObject([{ head: "fix-me/issue-2", draft: false }]);
    await eventually(async () => expect((await refused.redeliver()).status).toBe(200));

    const health = async () => (await fetch(`${app.url()}/healthz`)).status;
    expect(await health()).toBe(200);
    await server.crash();
    expect(await health()).toBe(503);
    worker.child.kill("SIGTERM");
    const { status, stdout, stderr } = await worker.ended;
    await server.resume();
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/"run":"[0-9a-f-]{36}","repository":"acme\/cart","issue":2/);
    expect(stdout).not.toContain(POSTGRES_PASSWORD);
    await eventually(async () => expect(await health()).toBe(200));
    release();
    await app.says(/opened #5/);
  });

  test("`migrate` copies every row once, and an unfinished run goes on from there", async () => {
    const env = { FIX_ME_DATA: scratchFolder(), DATABASE_URL: await server.createDatabase() };
    const file = join(env.FIX_ME_DATA, "fix-me.db");
    expect((await runCli(["migrate"], env)).stderr).toContain("There is no database at");
    const source = await openSqlite(file);
    const store = sqlStore(source);
    await queueWork(store, labelled("1"));
    const run = await next(store, "work");
    await run.append(EVENT);
    await run.reserve(() => ({ cap: null, entry: { ...entryOf(0.1), model: "m" } }));
    await run.release(0);
    await store.hear({ repository: "a/b", issue: 1 }, { id: 1, author: "m", body: "" });
    await store.tuning.addVersion("a/b", { version: 1 });
    const pulls = Array.from({ length: 450 }, (_, number) => ({
      repository: "a/b",
      number,
      issue: 1,
      state: "merged" as const,
      at: 1,
    }));
    await source.db.insertInto("pull_requests").values(pulls).execute();
    await store.attend("worker", 1);
    expect((await runCli(["migrate"], env)).stderr).toContain("Stop it");
    await store.attend("worker", 0);

    const files = () => Buffer.concat([readFileSync(file), readFileSync(`${file}-wal`)]).toString("base64");
    const before = files();
    expect(await runCli(["migrate"], env)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("pull_requests: 450"),
    });
    expect(await runCli(["migrate"], env)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("already holds"),
    });
    expect(files() === before).toBe(true);

    const target = await openPostgres(env.DATABASE_URL);
    onTestFinished(target.close);
    for (const { name } of (await source.db.introspection.getTables()).filter(({ name }) => name !== "workers")) {
      const [was, is] = await Promise.all([source, target].map(({ db }) => db.selectFrom(name).selectAll().execute()));
      expect(is).toEqual(was);
    }
    await eventually(async () => expect((await next(sqlStore(target), "work")).id).toBe(run.id));
  });

  test("a wrong address is explained without its password, and a worker refuses to go without a sandbox", async () => {
    const url = await server.createDatabase();
    const says = async (DATABASE_URL: string) =>
      (await runCli(["export", "id", "--out", "out"], { DATABASE_URL })).stderr;
    const wrong = await says(url.replace(POSTGRES_PASSWORD, "mistyped"));
    expect(wrong).toMatch(/DATABASE_URL cannot be opened: password authentication failed/);
    expect(wrong).not.toContain("mistyped");
    expect(await says(url.replace("postgres", "mysql"))).toContain("not a PostgreSQL address");
    expect((await runCli(["worker"], { DATABASE_URL: url })).stderr).toContain("FIX_ME_SANDBOX is none");
    expect(await query(url, "select from pg_tables where schemaname = 'public'")).toEqual([]);
  });
});
