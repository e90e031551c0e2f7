import { expect, test } from "vitest";
import { quickerCommand } from "../../src/judge/narrow.js";
import { makeRepository } from "../support/git.js";
import { sourcesOf } from "../support/sources.js";

const CRATE = { "Cargo.toml": '[package]\nname = "shop"\n', "src/lib.rs": "", "tests/cart.rs": "" };
const WORKSPACE = { ...CRATE, "macros/Cargo.toml": '[package]\nname = "macros"\n' };
const NARROWED = "cargo test -p shop --test cart";

test.each([
  ["a crate's quick suite is narrowed", CRATE, 0, NARROWED],
  ["a workspace's quick suite is not, since Cargo would build it all again", WORKSPACE, 0, null],
  ["a workspace's slow suite is", WORKSPACE, null, NARROWED],
])("%s", async (_, files, exitCode, command) => {
  const { repository, head } = makeRepository(files);
  const suite = { command: "cargo test --workspace", runners: ["cargo"], exitCode };
  const { syntax } = sourcesOf(files);
  expect(await quickerCommand({ repository, syntax }, head, suite, ["tests/cart.rs"])).toBe(command);
});
