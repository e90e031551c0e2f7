import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { startApp } from "../../support/app.js";
import { CART, CART_ISSUE } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { submitReport } from "../../support/script.js";

const asks = [submitReport({ status: "needs_info", summary: "What did you put in the cart?" })];
const ASKED = /needs more information/;

describe("a repository that changes its name", () => {
  needsSandbox("bubblewrap");

  test("a run under way ends in its pull request, and the next holder of the name gets none of it", async () => {
    const app = await startApp({
      repository: { files: { ...CART, ".github/fix-me.yml": "search:\n  method: none\n" }, private: true },
      respond() {
        if (app.provider.requests.length !== 1) return;
        app.repository.moveTo("acme/shop");
        app.github.addRepository("acme/cart", { files: CART });
      },
    });
    await app.issue.label("fix-me");
    await app.says(/opened #2/);
    const newcomer = app.github.repositories.get("acme/cart");
    expect([newcomer.issues.size, Object.keys(newcomer.branches)]).toEqual([0, ["main"]]);

    await app.issue.say("/fix-me cost");
    expect(await app.says(/What Fix-Me has spent/)).toMatch(/\$0\.0*[1-9]/);
    const other = await newcomer.openIssue(CART_ISSUE);
    await other.say("/fix-me cost");
    expect(await app.says(/What Fix-Me has spent/, other)).not.toMatch(/\$0\.0*[1-9]/);

    const files = () =>
      ["mirrors", "cache", "sandboxes/bubblewrap/names"].map(
        (name) => readdirSync(join(app.env.FIX_ME_DATA, name)).length,
      );
    const before = files();
    await app.issue.say("/fix-me check");
    await app.says(/can verify fixes/);
    expect(files()).toEqual(before);
    await other.say("/fix-me check");
    await app.says(/can verify fixes/, other);
    expect(files().map((count, index) => count > before[index])).toEqual([true, true, true]);
  });

  test("`stop` finds a run after a transfer to another installation, which is no uninstalling", async () => {
    const app = await startApp({ repository: { files: CART, private: true }, respond: () => ({ silent: true }) });
    await app.issue.label("fix-me");
    await app.github.until(() => app.provider.requests.length === 1);
    app.repository.moveTo("globex/cart", 78);
    await app.github.removeFromInstallation(app.repository);
    await app.issue.say("/fix-me stop");
    await app.says(/cancelled[\s\S]*said `\/fix-me stop`/);
  });

  test("what 0.1.0 queued and spent under former names is run and counted", async () => {
    const app = await startApp({ script: { report: asks } });
    app.env.FIX_ME_DATA = scratchFolder();
    const old = new Libsql(join(app.env.FIX_ME_DATA, "fix-me.db"));
    old.exec(readFileSync("test/adapters/store/fixtures/003.sqlite.sql", "utf8"));
    old.close();
    app.issue.labels.push("fix-me");
    for (const name of ["acme/basket", "acme/shop"]) app.repository.moveTo(name);

    await app.restart();
    await app.says(ASKED);
    await app.issue.say("/fix-me cost");
    expect(await app.says(/What Fix-Me has spent/)).toMatch(/\$0\.3[789]/);
  });
});
