import type { CiRules } from "../ci-rules.js";

export const ciRules: CiRules = {
  commands: [
    ["ignored", /^rustup( |$)/],
    ["ignored", /^cargo( \+\S+)? (hack|clean|doc|bench|tree|miri|llvm-cov|tarpaulin|audit|deny|package|fuzz)\b/],
    ["variant", /^cargo( \+\S+)? (update|generate-lockfile)\b/],
    ["fetch", /^cargo install /],
    ["install", /^cargo fetch\b/],
    ["build", /^cargo( \+\S+)? (build|check|test (.* )?--no-run)\b/],
    ["test", /^cargo( \+\S+)? (test|nextest)\b/],
    ["check", /^cargo( \+\S+)? (fmt|clippy)\b/],
  ],
  commandOfAction: (uses, { command, args = "" }) =>
    uses.startsWith("actions-rs/cargo@") ? `cargo ${command} ${args}` : undefined,
  ownVariables: /^(RUSTC_WRAPPER$|CARGO|RUSTUP|RUSTDOC)/,
  // Set-up compiles the dependencies, and Cargo compiles them again under other flags.
  setupVariables: ["RUSTFLAGS"],
};
