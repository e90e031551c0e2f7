import { posix } from "node:path";
import { shellWord } from "../../core/shell.js";
import { groupBy } from "./group-by.js";
import { type Invocation, invocationsIn } from "./invocation.js";

interface Runner {
  /** The files that it can run. */
  takes: RegExp;
  /** The files that mark a folder from which it is run. */
  manifest: RegExp | null;
  /** How it is named in a command, up to its arguments. */
  program: RegExp;
  /** How to start it when the suite's command hides it behind a script. */
  standalone: string;
  /** Its options whose value is the next word. */
  valued: RegExp;
  /** Its options that choose files, which the new selection replaces. */
  choosing?: RegExp;
  /** The arguments that select these files, given from its folder. */
  select(files: string[]): string[];
}

const SCRIPT = /\.[cm]?[jt]sx?$/;
const PACKAGE = /^package\.json$/;
const asPaths = (files: string[]): string[] => files.map((file) => (file.startsWith("-") ? `./${file}` : file));

const RUNNERS: Record<string, Runner> = {
  pytest: {
    takes: /\.py$/,
    manifest: null,
    program: /(^|[ /])(pytest|py\.test)$/,
    standalone: "python -m pytest",
    valued:
      /^(-[kmpconWr]|--(tb|rootdir|maxfail|ignore|ignore-glob|deselect|timeout|dist|numprocesses|import-mode|cov|cov-\w+|junit-?xml|durations|basetemp|confcutdir|ds|color|capture|override-ini))$/,
    select: asPaths,
  },
  unittest: {
    takes: /\.py$/,
    manifest: null,
    program: /-m unittest$|(manage|django-admin)(\.py)? test$/,
    standalone: "python -m unittest",
    valued: /^(-[kspt]|--(start-directory|pattern|top-level-directory|settings|parallel))$/,
    choosing: /^(-[spt]|--(start-directory|pattern|top-level-directory))(=|$)/,
    select: (files) => files.map((file) => file.replace(/\.py$/, "").replaceAll("/", ".")),
  },
  vitest: {
    takes: SCRIPT,
    manifest: PACKAGE,
    program: /(^|[ /])vitest(\.mjs)?( run)?$/,
    standalone: "npx --no-install vitest run",
    valued:
      /^(-[crt]|--(config|root|dir|project|reporter|environment|pool|mode|exclude|maxWorkers|testTimeout|retry|bail))$/,
    select: asPaths,
  },
  jest: {
    takes: SCRIPT,
    manifest: PACKAGE,
    program: /(^|[ /])jest(\.js)?$/,
    standalone: "npx --no-install jest",
    valued: /^(-[ctw]|--(config|rootDir|env|maxWorkers|testTimeout|selectProjects|reporters|testPathPatterns?))$/,
    choosing: /^--(testPathPatterns?|runTestsByPath)(=|$)/,
    select: (files) => ["--runTestsByPath", ...asPaths(files)],
  },
  mocha: {
    takes: SCRIPT,
    manifest: PACKAGE,
    program: /(^|[ /])_?mocha(\.js)?$/,
    standalone: "npx --no-install mocha",
    valued:
      /^(-[rRtugfsnj]|--(require|import|loader|reporter|timeout|ui|grep|config|extension|file|slow|ignore|exclude|jobs|spec))$/,
    choosing: /^--spec(=|$)/,
    select: asPaths,
  },
  "node:test": {
    takes: SCRIPT,
    manifest: PACKAGE,
    program: /(^|[ /])(node|tsx)( \S+)* --test$/,
    standalone: "node --test",
    valued:
      /^(-[rC]|--(require|import|loader|conditions|env-file|test-(reporter|reporter-destination|concurrency|timeout|\w+-pattern)))$/,
    select: asPaths,
  },
  go: {
    takes: /\.go$/,
    manifest: /^go\.mod$/,
    program: /(^|[ /])go test$/,
    standalone: "go test",
    valued: /^--?(tags|run|skip|timeout|count|p|parallel|cpu|mod|vet|ldflags|gcflags|covermode|coverpkg|coverprofile)$/,
    select: (files) => [...new Set(files.map((file) => `./${posix.dirname(file)}`))],
  },
  cargo: {
    takes: /\.rs$/,
    manifest: /^Cargo\.toml$/,
    program: /(^|[ /])cargo( \+\S+)? test$/,
    standalone: "cargo test",
    valued: /^(-[pFj]|--(package|features|jobs|profile|target|target-dir|test|bin|exclude|manifest-path))$/,
    choosing: /^(-p|--(package|workspace|all|exclude|manifest-path|lib|bins?|tests?|doc|all-targets))(=|$)/,
    select: (files) => {
      const targets = files.map((file) => /^tests\/([^/]+)(?:\.rs|\/main\.rs)$/.exec(file)?.[1]);
      // A source file's tests may be in the library, a program or the documentation: that takes the whole package.
      return targets.includes(undefined) ? [] : targets.flatMap((target) => ["--test", target ?? ""]);
    },
  },
  maven: {
    takes: /\.(java|kt|scala|groovy)$/,
    manifest: null,
    program: /(^|[ /])mvnw?$/,
    standalone: "mvn -o test",
    valued: /^(-(pl|f|s|P|T)|--(projects|file|settings))$/,
    choosing: /^-Dtest=/,
    select: (files) => [
      `-Dtest=${files.map((file) => posix.parse(file).name).join(",")}`,
      "-Dsurefire.failIfNoSpecifiedTests=false",
      "-DfailIfNoTests=false",
    ],
  },
};

/** A command that runs only these test files, or their packages or targets. Null when the suite cannot be narrowed. */
export function selectTests(
  suite: { command: string; runners: string[] },
  files: string[],
  allFiles: string[],
): string | null {
  const commands: string[] = [];
  const unclaimed = new Set(files);
  for (const runner of suite.runners.flatMap((name) => RUNNERS[name] ?? [])) {
    const own = files.filter((file) => runner.takes.test(file));
    if (own.length === 0) continue;
    // With two runners for one language, nothing here says whose a file is.
    if (own.some((file) => !unclaimed.delete(file))) return null;
    const narrowed = narrow(runner, suite.command, own, allFiles);
    if (narrowed === null) return null;
    commands.push(...narrowed);
  }
  if (commands.length === 0 || unclaimed.size > 0) return null;
  if (commands.length === 1) return commands.join();
  return `failed=0; ${commands.map((command) => `(${command}) || failed=1; `).join("")}exit $failed`;
}

function narrow(runner: Runner, command: string, files: string[], allFiles: string[]): string[] | null {
  const byPackage = groupBy(files, (file) => packageOf(file, runner.manifest, allFiles));
  const invocation = soleInvocation(runner, command);
  const selection = (folder: string, own: string[]): string[] =>
    runner.select(own.map((file) => posix.relative(folder, file))).map(shellWord);

  if (!invocation) {
    const script = runner.manifest === PACKAGE && /^(npm|pnpm|yarn)( run)? test$/.test(command.trim());
    // A script may hold options that the tests need. It passes on further arguments, and Jest and Vitest obey them.
    if (script && [RUNNERS.jest, RUNNERS.vitest].includes(runner) && byPackage.size === 1 && byPackage.has(".")) {
      return [
        [
          command.trim(),
          ...(command.includes("npm") && !command.includes("pnpm") ? ["--"] : []),
          ...selection(".", files),
        ].join(" "),
      ];
    }
    return [...byPackage].map(([folder, own]) => inFolder(folder, [runner.standalone, ...selection(folder, own)]));
  }

  const { before, folder } = invocation;
  if (files.some((file) => posix.relative(folder, file).startsWith("../"))) return null;
  // Go and Cargo choose within one package; the others take paths from wherever the suite runs.
  const groups = runner === RUNNERS.go || runner === RUNNERS.cargo ? byPackage : new Map([[folder, files]]);
  return [...groups].map(([from, own]) => {
    const words = [
      ...invocation.program,
      ...keptOptions(runner, invocation),
      ...selection(from, own),
      ...invocation.passedOn,
    ];
    return before + inFolder(posix.relative(folder, from) || ".", words);
  });
}

/** A runner that is started several times, on other files but in the same way, counts as started once. */
function soleInvocation(runner: Runner, command: string): Invocation | undefined {
  const found = invocationsIn(command, runner.program);
  const ways = found.map((each) =>
    [each.folder, ...each.program, ...keptOptions(runner, each), ...each.passedOn].join(" "),
  );
  return new Set(ways).size === 1 ? found[0] : undefined;
}

function keptOptions(runner: Runner, { options }: Invocation): string[] {
  return options.filter((word, index) => {
    const previous = options[index - 1] ?? "";
    if (runner.valued.test(previous)) return !runner.choosing?.test(previous);
    // Maven's bare words are goals, and every other runner's are the files that are being replaced.
    return word.startsWith("-") ? !runner.choosing?.test(word) : runner === RUNNERS.maven;
  });
}

function inFolder(folder: string, words: string[]): string {
  return `${folder === "." ? "" : `cd ${shellWord(`./${folder}`)} && `}${words.join(" ")}`;
}

/** The nearest folder above the file that holds a manifest. */
function packageOf(file: string, manifest: RegExp | null, allFiles: string[]): string {
  const folders = allFiles.filter((path) => manifest?.test(posix.basename(path))).map((path) => posix.dirname(path));
  return folders.filter((folder) => file.startsWith(`${folder}/`)).sort((a, b) => b.length - a.length)[0] ?? ".";
}
