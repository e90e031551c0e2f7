import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { configSchema } from "../../../src/core/config/schema.js";
import { readRules } from "../../../src/jobs/worker/guard/rules.js";
import { startApp } from "../../support/app.js";
import { runCli } from "../../support/cli.js";
import { runFix } from "../../support/run.js";
import { CART, CART_ISSUE, mendCart } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const KEY = "sk-fake-provider-key";
const asks = [submitReport({ status: "needs_info", summary: "What did you put in the cart?" })];

describe("the operator's rules", () => {
  needsSandbox("bubblewrap");

  test("an owner who is not allowed gets nothing, and no ceiling can be passed by a file or a command", async () => {
    const app = await startApp({
      config: "budget:\n  usd_per_issue: 15\n",
      respond: () => ({ ...bash(`echo ${Math.random()}`), usage: { input: 20_000, output: 100 } }),
      env: { FIX_ME_ALLOWED_OWNERS: "ACME, friend-*", FIX_ME_MAX_USD_PER_ISSUE: "0.25" },
    });
    const foreign = await app.github.addRepository("other/cart", { files: CART }).openIssue(CART_ISSUE);
    await foreign.label("fix-me");
    await app.issue.say("/fix-me retry --budget 5");
    await app.says(/allows a run \$0\.25 at most/);
    expect(app.provider.requests).toEqual([]);

    await app.issue.label("fix-me");
    const comment = await app.says(/### Cost/);
    expect(Number(/### Cost: \$([\d.]+)/.exec(comment)?.[1])).toBeLessThanOrEqual(0.25);
    expect(comment).toMatch(/operat/);
    expect(app.github.writes.filter((write) => write.includes("other/cart"))).toEqual([]);
  });

  test.each([
    [{ FIX_ME_ALLOWED_MODELS: "gpt-5*" }, { agents: { reporter: { model: "o1-pro" } } }, /model `o1-pro`.*`gpt-5\*`/],
    [{ FIX_ME_ALLOWED_IMAGES: "node:*" }, { environment: { image: "evil/node:1" } }, /image `evil\/node:1`.*`node:\*`/],
  ])("what %o does not allow is refused with the choices, and costs nothing", async (env, config, message) => {
    const run = await runFix({ env, config });
    expect([run.outcome, run.requests, run.spend.usd]).toEqual(["error", [], 0]);
    expect(run.report).toMatch(message);
  });

  test("the operator's own model, and an image that is on the list, pass", async () => {
    const env = { FIX_ME_ALLOWED_MODELS: "gpt-5*", FIX_ME_ALLOWED_IMAGES: "node:*" };
    expect((await runFix({ env, script: { report: asks } })).outcome).toBe("needs_info");
  });

  test.each([
    ["*.python.org, mozilla.org", ["docs.python.org", "*.python.org"]],
    ["none", []],
  ])("FIX_ME_ALLOWED_DOMAINS=%s leaves only the listed domains that it covers", (FIX_ME_ALLOWED_DOMAINS, left) => {
    const domains = ["docs.python.org", "*.python.org", "*.mozilla.org", "python.org.example.com"];
    const { browser } = readRules({ FIX_ME_ALLOWED_DOMAINS }).bind(configSchema.parse({ browser: { domains } }));
    expect(browser.domains).toEqual(left);
  });

  test("`fix-me config` shows the ceilings at work, and a ceiling that is no amount is refused", async () => {
    const { stdout } = await runCli(["config", "--json"], { FIX_ME_MAX_USD_PER_DAY: "3", FIX_ME_MAX_MINUTES: "60" });
    expect(JSON.parse(stdout).budget).toMatchObject({ usd_per_day: 3, minutes: 30 });
    for (const value of ["$5", "5,00", "-1"])
      expect(() => readRules({ FIX_ME_MAX_USD_PER_DAY: value })).toThrow(`FIX_ME_MAX_USD_PER_DAY is "${value}"`);
  });
});

describe("a secret", () => {
  needsSandbox("bubblewrap");

  test.each([
    ["in a source file", edit("src/cart.js", "export", `// ${KEY}\nexport`)],
    ["in a binary file", bash(`printf '\\0${KEY}' >> src/cart.bin`)],
  ])("%s has its patch withheld, and the fixer is told", async (_, leak) => {
    const files = { ...CART, "src/cart.bin": Buffer.from([0, 1, 2]) };
    const run = await runFix({ files, script: { patch: [mendCart, leak, submitPatch()] } });
    expect([run.outcome, run.patch]).toEqual(["not_fixed", null]);
    expect(textOf(run.requests.at(-1))).toContain("A patch was withheld");
    expect(JSON.stringify([run.report, run.events])).not.toContain(KEY);
  });

  test("that an issue, a model, a provider or GitHub repeats is in no log, database, comment, commit or page", async () => {
    const pasted = `ghp_${"Ab1".repeat(12)}`;
    const token = "the-operators-own-token-0123456789";
    let refuses = true;
    const app = await startApp({
      apart: [],
      env: { FIX_ME_WEB_TOKEN: token },
      issue: { ...CART_ISSUE, body: `${CART_ISSUE.body} My token is ${pasted}.` },
      script: { patch: [mendCart, submitPatch(`Start at zero, says ${KEY}.`, { title: `Fix ${KEY}` })] },
      respond: () => (refuses ? { status: 401, body: { error: { message: `Incorrect API key: ${KEY}` } } } : undefined),
    });
    const { env } = app;

    await app.issue.label("fix-me");
    await app.says(/key/);
    refuses = false;
    await app.says(/opened #2/);
    const pages = [];
    for (const run of new Set(app.log().match(/(?<="run":")[\w-]+/g)))
      pages.push(
        await (await fetch(`${app.url()}/runs/${run}`, { headers: { authorization: `Bearer ${token}` } })).text(),
      );

    const [pull] = app.repository.pullRequests;
    const databases = readdirSync(env.FIX_ME_DATA).filter((name) => name.startsWith("fix-me.db"));
    const everything = [
      app.log(),
      ...pages,
      ...databases.map((name) => readFileSync(join(env.FIX_ME_DATA, name), "latin1")),
      ...[...app.issue.comments, ...pull.comments].flatMap(({ history }) => history),
      pull.title,
      pull.body,
      app.repository.git("log", "--patch", pull.head),
    ].join("\n");
    expect(pages.join()).toContain("Start at zero, says ‹withheld›");
    expect(pull.body).toContain("Start at zero, says ‹withheld›");
    for (const secret of [KEY, pasted, token, env.WEBHOOK_SECRET, env.PRIVATE_KEY.split("\n")[3]])
      expect(everything.includes(secret), secret).toBe(false);
    expect(everything.match(/ghs_\w+/g)).toBeNull();
  });
});
