import { z } from "zod";
import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "./ecosystem.js";
import type { Folder } from "./folder.js";
import { habitsOf } from "./habits.js";
import { pinnedVersion, versionNumber } from "./pinned-version.js";

const TOOLCHAIN = "$HOME/.rust";

// A member inherits its edition with `edition.workspace = true`.
const withEdition = z
  .object({
    edition: z
      .string()
      .regex(/^\d{4}$/)
      .optional()
      .catch(undefined),
  })
  .optional();
const cargoSchema = z.object({ package: withEdition, workspace: z.object({ package: withEdition }).optional() });
const toolchainSchema = z.object({ toolchain: z.object({ channel: z.string().optional() }).optional() });

export const rust: Ecosystem = {
  name: "Rust",
  markers: ["Cargo.toml"],
  sources: ["**/*.rs"],
  looseTests: [],
  plan,
};

async function plan(folder: Folder, root: Folder): Promise<ProjectPlan> {
  const cargo = await folder.parse("Cargo.toml", "toml", cargoSchema);
  const edition = cargo.package?.edition ?? cargo.workspace?.package?.edition ?? (cargo.package ? "2015" : "2021");
  const channel = await channelOf([folder, root]);
  const habits = await habitsOf([folder, root]);
  const formats = folder.hasAny("{,.}rustfmt.toml") || /\bcargo (\+\S+ )?fmt\b|\brustfmt\b/.test(habits);
  const lints = folder.hasAny("{,.}clippy.toml") || /\bclippy\b/.test(habits);
  const strict = /-D ?warnings|--deny[ =]warnings/.test(habits) ? " -- -D warnings" : "";
  const commands = ["cargo", ...(formats ? ["rustfmt"] : []), ...(lints ? ["cargo clippy"] : [])];
  const manifests = folder.matching(["**/Cargo.toml"]);
  const lockfiles = folder.matching(["Cargo.lock"]);
  return {
    ...NOTHING_TO_RUN,
    image: `rust:${versionNumber(channel) ?? 1}`,
    setup: [
      ensureToolchain(channel, commands),
      "cargo fetch",
      // Every later sandbox starts with the dependencies compiled.
      "cargo test --workspace --no-run || true",
    ],
    manifests: [...manifests, ...lockfiles, ...folder.matching(["rust-toolchain{,.toml}", ".cargo/config{,.toml}"])],
    test: "cargo test --workspace --no-fail-fast",
    format: formats ? [{ command: `rustfmt --edition ${edition} {files}`, files: ["**/*.rs"] }] : [],
    checks: lints ? [`cargo clippy --workspace --all-targets${strict}`] : [],
    env: {
      CARGO_HOME: "$HOME/.cargo",
      PATH: `${TOOLCHAIN}/bin:$PATH`,
      CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS: "fallback",
    },
    resolvers: [{ manifests, lockfiles, command: "cargo fetch" }],
  };
}

async function channelOf(folders: Folder[]): Promise<string | undefined> {
  for (const folder of folders) {
    const file = folder.has("rust-toolchain.toml") ? "rust-toolchain.toml" : "rust-toolchain";
    const channel = (await folder.text(file)).includes("[toolchain]")
      ? (await folder.parse(file, "toml", toolchainSchema)).toolchain?.channel
      : await pinnedVersion([folder], [file], ["rust"]);
    if (channel && /^\w[\w.-]*$/.test(channel)) return channel;
  }
  return undefined;
}

/**
 * The official images lack rustfmt, clippy and every toolchain but one, and rustup's own folder is not ours to write.
 * A toolchain that cannot be downloaded gives way to the default one.
 */
function ensureToolchain(channel: string | undefined, commands: string[]): string {
  const present = commands.map((command) => `${command} --version`).join(" && ");
  const download = `rustup toolchain install "$name" --profile minimal -c rustfmt -c clippy --no-self-update >&2`;
  const sysroot = `(export RUSTUP_HOME="$HOME/.rustup"; ${download} && rustc "+$name" --print sysroot) || rustc --print sysroot`;
  return `{ ${present}; } || (cd && name=${channel ?? "$(rustc -V | cut -d' ' -f2)"} && ln -sfn "$( ${sysroot})" "${TOOLCHAIN}")`;
}
