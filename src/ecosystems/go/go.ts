import { posix } from "node:path";
import type { DependencyResolver } from "../../core/environment-plan.js";
import { shellWord } from "../../core/shell.js";
import type { CiJob } from "../ci-job.js";
import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import { wholeCheck } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { habitsOf } from "../habits.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import { testOptionsIn } from "./ci.js";
import { ciRules } from "./ci-rules.js";
import { goEvidence } from "./evidence.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";
import { goImports } from "./imports.js";
import { packaging } from "./packaging.js";

/** Before this version, go.mod's `go` line bound nobody, and many modules outgrew theirs. */
const OLDEST_MINOR = 21;

export const go: Ecosystem = {
  name: "Go",
  markers: ["go.mod", "go.work"],
  sources: ["**/*.go"],
  looseTests: [],
  programs: ["go", "gofmt"],
  hasTests: async (folder) => folder.hasAny("**/*_test.go"),
  keepsTestCommand: true,
  plan,
  files,
  testFiles,
  failures,
  packaging,
  ci: ciRules,
  toolchain: { homes: { GOROOT: null } },
  grammars: [{ name: "go", endings: [".go"], needsFinalNewline: true }],
  imports: goImports,
  evidence: goEvidence,
  syntaxToolFor: (path) =>
    path.endsWith(".go") ? { name: "`gofmt`", command: 'gofmt -e < "$text" > /dev/null', valid: "package a\n" } : null,
};

async function plan(folder: Folder, root: Folder, job?: CiJob): Promise<ProjectPlan> {
  const modules = await modulesOf(folder);
  const inModules = (name: string): string[] => modules.map((module) => posix.join(module, name));
  const packages = inModules("...")
    .map((pattern) => shellWord(`./${pattern}`))
    .join(" ");
  const options = testOptionsIn(job);
  const vendored = folder.has("vendor/modules.txt");
  const habits = await habitsOf([folder, root]);
  const vets = habits === "" || /\bvet\b|golangci/.test(habits);
  // Go refuses to work in a module that the go.work above it does not list.
  const isStray = !folder.has("go.work") && root.hasAny("**/go.work");
  return {
    ...NOTHING_TO_RUN,
    image: `golang:${await goVersion(folder, root)}`,
    setup: [
      ...(vendored ? [] : ["go mod download"]),
      // Compiles the tests without running them, so that every later sandbox starts with a warm build cache.
      `go test${options} -exec true ${packages} || true`,
      // vet would otherwise analyse the standard library anew in each of them.
      ...(vets ? [`go vet ${packages} || true`] : []),
    ],
    manifests: [...inModules("go.mod"), ...inModules("go.sum"), "go.work", "go.work.sum"].filter((path) =>
      folder.has(path),
    ),
    test: `go test${options} ${packages}`,
    format: [{ command: "gofmt -w {files}", files: ["**/*.go"] }],
    covered: modules.filter((module) => module !== "."),
    checks: vets ? [wholeCheck(`go vet ${packages}`)] : [],
    env: {
      GOPATH: "$HOME/go",
      GOTOOLCHAIN: "auto",
      GOFLAGS: "-modcacherw -buildvcs=false",
      ...(isStray && { GOWORK: "off" }),
    },
    resolvers: vendored ? [] : modules.map(resolverFor),
  };
}

/** `go mod tidy` would drop a new requirement, because the code that imports it is not there yet. */
function resolverFor(module: string): DependencyResolver {
  const added = String.raw`git diff HEAD -- go.mod | sed -n -E 's/^\+(require)?\s+(\w\S+) (v[0-9]\S+).*/\2@\3/p'`;
  return {
    manifests: [posix.join(module, "go.mod")],
    lockfiles: [posix.join(module, "go.mod"), posix.join(module, "go.sum")],
    command: `cd ${shellWord(`./${module}`)} && ${added} | xargs -r go get && go mod download`,
  };
}

async function modulesOf(folder: Folder): Promise<string[]> {
  const used = [...(await folder.text("go.work")).matchAll(/^(?:use)?[ \t]+"?(\.[^\s"]*)"?[ \t]*(?:\/\/.*)?$/gm)];
  const listed = used.map((match) => posix.join(match[1] ?? "", "go.mod")).filter((path) => folder.has(path));
  const manifests = listed.length > 0 ? listed : ["go.mod"];
  return manifests.map((path) => posix.dirname(path));
}

async function goVersion(folder: Folder, root: Folder): Promise<string> {
  const manifest = await folder.text(folder.has("go.work") ? "go.work" : "go.mod");
  const pin =
    (await pinnedVersion([folder, root], [".go-version"], ["golang", "go"])) ??
    manifest.match(/^toolchain go(\S+)/m)?.[1];
  const minor = Number(manifest.match(/^go 1\.(\d+)/m)?.[1] ?? 0);
  return versionNumber(pin) ?? `1.${Math.max(minor, OLDEST_MINOR)}`;
}
