import { posix } from "node:path";
import { z } from "zod";
import type { CiJob } from "../ci-job.js";
import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import { wholeCheck } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { callsOf, habitsOf } from "../habits.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import { featuresIn } from "./ci.js";
import { ciRules } from "./ci-rules.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";
import { rustImports } from "./imports.js";
import { inlineTests } from "./inline-tests.js";
import { packaging } from "./packaging.js";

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
const folders = z.array(z.string().min(1)).catch([]);
const cargoSchema = z.object({
  package: withEdition,
  workspace: z.object({ package: withEdition, members: folders, exclude: folders }).optional(),
});
const toolchainSchema = z.object({ toolchain: z.object({ channel: z.string().optional() }).optional() });

const rustfmt = (edition: number): string =>
  `rustfmt --edition ${edition} --config-path "$text.toml" < "$text" > /dev/null`;
const PARSE = `touch "$text.toml"; ${rustfmt(2024)} 2> /dev/null || ${rustfmt(2015)} 2> /dev/null || ${rustfmt(2021)}`;

export const rust: Ecosystem = {
  name: "Rust",
  markers: ["Cargo.toml"],
  sources: ["**/*.rs"],
  looseTests: [],
  programs: ["cargo", "rustc", "rustfmt"],
  async hasTests(folder) {
    for await (const { text } of folder.texts(folder.matching(["**/*.rs"]))) {
      if (/#\[[\w:]*test\b|cfg\(test\)|^\s*\/\/[/!] *```/m.test(text)) return true;
    }
    return folder.hasAny("tests/**/*.rs");
  },
  keepsTestCommand: true,
  plan,
  files,
  testFiles,
  inlineTests,
  failures,
  packaging,
  ci: ciRules,
  toolchain: {
    homes: { RUSTUP_HOME: ".rustup" },
    versionVariables: ["RUSTUP_TOOLCHAIN"],
    certificateVariables: ["CARGO_HTTP_CAINFO"],
  },
  grammars: [{ name: "rust", endings: [".rs"], keepsSemicolons: true }],
  imports: rustImports,
  syntaxToolFor: (path) => (path.endsWith(".rs") ? { name: "`rustfmt`", command: PARSE, valid: "" } : null),
};

async function plan(folder: Folder, root: Folder, job?: CiJob): Promise<ProjectPlan> {
  const cargo = await folder.parse("Cargo.toml", "toml", cargoSchema);
  const edition = cargo.package?.edition ?? cargo.workspace?.package?.edition ?? (cargo.package ? "2015" : "2021");
  const channel = await channelOf([folder, root]);
  const habits = await habitsOf([folder, root]);
  const formats = folder.hasAny("{,.}rustfmt.toml") || /\bcargo (\+\S+ )?fmt\b|\brustfmt\b/.test(habits);
  const clippy = clippyCommand(folder, habits);
  const commands = ["cargo", ...(formats ? ["rustfmt"] : []), ...(clippy ? ["cargo clippy"] : [])];
  const manifests = folder.matching(["**/Cargo.toml"]);
  const features = featuresIn(job, folder);
  const lockfiles = folder.matching(["Cargo.lock"]);
  return {
    ...NOTHING_TO_RUN,
    image: `rust:${versionNumber(channel) ?? 1}`,
    setup: [
      ensureToolchain(channel, commands),
      "cargo fetch",
      // Every later sandbox starts with the dependencies compiled.
      `cargo test --workspace${features} --no-run || true`,
    ],
    manifests: [...manifests, ...lockfiles, ...folder.matching(["rust-toolchain{,.toml}", ".cargo/config{,.toml}"])],
    test: `cargo test --workspace${features} --no-fail-fast`,
    format: formats ? [{ command: `rustfmt --edition ${edition} {files}`, files: ["**/*.rs"] }] : [],
    covered: cargo.workspace ? await membersOf(folder, cargo.workspace) : [],
    checks: clippy ? [wholeCheck(clippy)] : [],
    env: {
      CARGO_HOME: "$HOME/.cargo",
      PATH: `${TOOLCHAIN}/bin:$PATH`,
      CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS: "fallback",
    },
    resolvers: [{ manifests, lockfiles, command: "cargo fetch" }],
  };
}

/** As the repository calls it. Settings alone count only where there is no CI job or script to go by. */
function clippyCommand(folder: Folder, habits: string): string | null {
  const [call] = callsOf(habits, String.raw`cargo (?:\+\S+ )?clippy`).filter((words) => !/--(fix|version)/.test(words));
  if (call !== undefined) return `cargo clippy ${call}`.trim();
  const isUsed =
    habits === "" ? folder.hasAny("{,.}clippy.toml") : /(cargo\b.*|command:|actions-rs\/) ?clippy/.test(habits);
  const strict = /-D ?warnings|--deny[ =]warnings/.test(habits) ? " -- -D warnings" : "";
  return isUsed ? `cargo clippy --workspace${strict}` : null;
}

/** Those that the workspace lists, and the crates inside it that they depend on by path. */
async function membersOf(
  folder: Folder,
  { members, exclude }: { members: string[]; exclude: string[] },
): Promise<string[]> {
  const allowed = new Set(
    folder.matching(
      ["**/Cargo.toml"],
      exclude.map((path) => posix.join(path, "**")),
    ),
  );
  const found = new Set(folder.matching(["Cargo.toml", ...members.map((glob) => posix.join(glob, "Cargo.toml"))]));
  for (const manifest of found) {
    if (!allowed.has(manifest)) continue;
    for (const [, path = ""] of (await folder.text(manifest)).matchAll(/^[^#\n]*\bpath *= *"([^"]+)"/gm)) {
      found.add(posix.join(posix.dirname(manifest), path, "Cargo.toml"));
    }
  }
  return [...found].filter((path) => allowed.has(path) && path !== "Cargo.toml").map((path) => posix.dirname(path));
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
