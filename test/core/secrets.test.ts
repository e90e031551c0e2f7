import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { secretsOf } from "../../src/app/secrets.js";
import { code, prose } from "../../src/core/markdown/safe.js";
import { Secrets, WITHHELD } from "../../src/core/secrets.js";

const SHORT_TOKEN = `ghs_${"aB3".repeat(12)}`;
const LONG_TOKEN = `ghs_123456_${"eyJ-_x".repeat(30)}.${"Zm9v_".repeat(60)}.c2ln`;

test("a secret is hidden as it is, and after Markdown, JSON, an address or base64 has had it", () => {
  const secret = fc.stringMatching(/^[A-Z0-9][\w/+=.*$-]{11,40}$/);
  fc.assert(
    fc.property(secret, (value) => {
      const secrets = new Secrets([value]);
      const spellings = [
        value,
        prose(value, 500),
        code(value),
        JSON.stringify(prose(value, 500)),
        encodeURIComponent(value),
      ];
      for (const spelling of [...spellings, btoa(`user:${value}`), btoa(`Bearer ${value}`)])
        expect(secrets.hide(`before ${spelling} after`)).toMatch(new RegExp(`^before .*${WITHHELD}.* after$`));
    }),
    { seed: 7, numRuns: 60 },
  );
});

test.each([
  [SHORT_TOKEN, WITHHELD],
  [`https://x-access-token:${LONG_TOKEN}@host/a.git`, `https://x-access-token:${WITHHELD}@host/a.git`],
  [`Authorization: basic ${btoa(`x-access-token:${LONG_TOKEN}`)}`, `Authorization: basic ${WITHHELD}`],
  [JSON.stringify(`line\n${SHORT_TOKEN}\n`), `"line\\n${WITHHELD}\\n"`],
  [`It is ${prose(LONG_TOKEN, 5000)}.`, `It is ${WITHHELD}.`],
  [`github_pat_11${"A".repeat(20)}_${"b".repeat(59)}`, WITHHELD],
])("a GitHub token is known by its shape: %#", (text, hidden) => {
  expect(new Secrets([]).hide(text)).toBe(hidden);
});

test("names that only look like a token, and passwords that are plain words, are left alone", () => {
  const text = "highs_solver_options_for_LP_problems ghs_hazard_pictogram_codes_by_class ghs_short postgres none";
  expect(secretsOf({ DATABASE_URL: "postgres://postgres:postgres@db/x", LLM_API_KEY: "none" }).hide(text)).toBe(text);
});

test("each of the operator's variables is known, the key's lines and the database's password among them", () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const env = {
    PRIVATE_KEY: key,
    WEBHOOK_SECRET: "hook-secret-1",
    LLM_API_KEY: " sk-model-key-2\n",
    FIX_ME_WEB_TOKEN: "web-token-3",
    DATABASE_URL: "postgres://me:p%40ss-word-4@db/x",
    FIX_ME_SETUP_SECRETS: "INDEX_TOKEN",
    INDEX_TOKEN: "index-token-5",
  };
  const values = [key.split("\n")[1], "hook-secret-1", "sk-model-key-2", "web-token-3", "p@ss-word-4", "index-token-5"];
  expect(secretsOf(env).hideIn({ values })).toEqual({ values: values.map(() => WITHHELD) });
});

test("a patch may stand beside a made-up token, but adds none and touches no real secret", () => {
  const secrets = new Secrets(["sk-model-key-2"]);
  const diffs = [` ${SHORT_TOKEN}\n+fine`, `+${SHORT_TOKEN}`, " sk-model-key-2\n+fine"];
  expect(diffs.map((diff) => secrets.areInPatch(diff))).toEqual([false, true, true]);
});

test("megabytes that begin like a token do not overflow the stack", () => {
  expect(new Secrets([]).hide(`ghp_${"A".repeat(8_000_000)}`).slice(0, 11)).toBe("‹withheld›A");
});
