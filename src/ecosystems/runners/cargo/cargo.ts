import { tomlTableOf, valueAt } from "../../manifest-text.js";
import { type ChosenFile, type Narrowing, type Runner, unique } from "../runner.js";
import { readCargoReport } from "./report.js";

export const CARGO_NARROWING: Narrowing = {
  takes: /\.rs$/,
  manifest: "Cargo.toml",
  program: /(^|[ /])cargo( \+\S+)? test$/,
  standalone: "cargo test",
  names: "nothing",
  choosing: /^(-p|--(package|exclude|bin|test))$/,
  choosingFlags: /^--(workspace|all|lib|bins|tests|doc|all-targets)$/,
  // A member by itself gives its dependencies other features than the whole workspace does.
  rebuilds: (paths) => paths.filter((path) => /(^|\/)Cargo\.toml$/.test(path)).length > 1,
  select,
};

export const cargo: Runner = {
  name: "cargo",
  programs: ["cargo"],
  sourceEndings: ["rs"],
  read: ({ reports, checkout }) => reports("cargo").map((text) => readCargoReport(text, checkout)),
  narrowing: CARGO_NARROWING,
};

function select(files: ChosenFile[]): string[] {
  const packages = files
    .map(({ manifest }) => valueAt(tomlTableOf(manifest), "package", "name"))
    .filter((name) => typeof name === "string");
  const targets = files.map(
    ({ pathInPackage }) => /^tests\/([^/]+)(?:\.rs|\/main\.rs)$/.exec(pathInPackage)?.[1] ?? "",
  );
  return [
    ...unique(packages).flatMap((name) => ["-p", name]),
    // A source file's tests may be in the library, a program or the documentation: that takes the whole package.
    ...(targets.includes("") ? [] : unique(targets).flatMap((target) => ["--test", target])),
  ];
}
