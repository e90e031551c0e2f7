import type { Check } from "../../core/environment.js";
import type { CiJob } from "../ci-job.js";
import { type FileLinter, fileByFile, wholeCheck } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { habitsOf } from "../habits.js";
import { checkedInCi } from "./ci.js";
import { dependenciesOf, type Package } from "./package.js";
import { kindOf, stepsOf, withoutWatching } from "./scripts.js";
import { inPackage, testsOf } from "./tests.js";

const CHECK_SCRIPTS = [
  "lint",
  "typecheck",
  "type-check",
  "check-types",
  "check:types",
  "lint:types",
  "test:types",
  "check",
  "format:check",
  "test",
];
const SCRIPTS = "*.{js,cjs,mjs,jsx,ts,cts,mts,tsx}";

export async function checksOf(folder: Folder, root: Folder, pkg: Package, job?: CiJob): Promise<Check[]> {
  const inCi = job?.checks ? checkedInCi(job, folder, pkg) : null;
  const steps = (inCi?.scripts ?? CHECK_SCRIPTS)
    .flatMap((script) => stepsOf(pkg, script))
    .filter((step) => kindOf(step) === "check");
  const commands = steps.map((step) => withoutWriting(withoutWatching(step.command)));
  commands.push(
    ...(inCi?.commands.map(withoutWriting) ?? []),
    ...(testsOf(folder, pkg, "npm", inCi?.scripts)?.afterwards ?? []),
  );
  const typed = dependenciesOf(pkg).includes("typescript") && folder.has("tsconfig.json");
  if (typed && !inCi && !commands.some((command) => /\btsc\b/.test(command))) {
    const habits = await habitsOf([folder, root]);
    if (habits === "" || /\btsc\b/.test([habits, ...Object.values(pkg.scripts)].join("\n")))
      commands.push("tsc --noEmit");
  }
  const checks = commands.map((command) => fileByFile(command, folder, lintersFor(command, folder, pkg)));
  // Two spellings of a call may come to the same check.
  return [...new Map(checks.map((check) => [JSON.stringify(check), check])).values()];
}

/** Runs one script in every member of a workspace, and does nothing else. */
const IN_EVERY_MEMBER =
  /^(?:pnpm (?:-r|--recursive)(?: run)?|pnpm run (?:-r|--recursive)|yarn workspaces (?:foreach(?: -[A-Za-z]+| --all)* )?run|lerna run|npm run(?= \S+ (?:-ws|--workspaces)))(?: --parallel| --if-present)* ([\w:][\w:-]*)(?: -ws| --workspaces| --if-present| --parallel)*$/;

/** Parts each check that runs in every member, so that a patch is checked only in those that it can affect. */
export async function memberByMember(
  checks: Check[],
  members: Package[],
  manager: string,
  unrelated: () => Promise<Map<Package, string[]>>,
): Promise<Check[]> {
  const parted: Check[] = [];
  for (const check of checks) {
    const script = IN_EVERY_MEMBER.exec(check.command)?.[1] ?? "";
    const having = members.filter(({ scripts }) => Object.hasOwn(scripts, script));
    if (having.length === 0) parted.push(check);
    for (const member of having) {
      const unaffectedBy = (await unrelated()).get(member);
      parted.push({ ...wholeCheck(inPackage(member, `${manager} run ${script}`)), unaffectedBy });
    }
  }
  return parted;
}

function withoutWriting(command: string): string {
  return command
    .replace(/(\bprettier\b(?!.* (?:--check|-c|--list-different|-l)\b).*?) (?:--write|-w)(?= |$)/g, "$1 --check")
    .replace(/ --(?:fix|write|unsafe|apply|apply-unsafe)(?= |$)/g, "");
}

function lintersFor(command: string, folder: Folder, pkg: Package): FileLinter[] {
  const extensions = [...command.matchAll(/--ext[ =]["']?([\w.,]+)/g)].flatMap(([, list = ""]) => list.split(","));
  const readsMore = folder.hasAny("eslint.config.*") || dependenciesOf(pkg).includes("@typescript-eslint/parser");
  const byDefault = readsMore ? "*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte}" : "*.js";
  return [
    {
      // ESLint warns of a named file that it ignores, and a limit on warnings is for the whole project.
      program: /^eslint(?= |$)(?!.*--max-warnings)/,
      names: extensions.length > 0 ? `*.@(${extensions.map((name) => name.replace(/^\./, "")).join("|")})` : byDefault,
      options: [],
    },
    { program: /^prettier( -c)?(?= )/, names: "*", options: ["--ignore-unknown"] },
    { program: /^biome (check|lint|format|ci)(?= |$)/, names: "*", options: ["--no-errors-on-unmatched"] },
    { program: /^xo(?= |$)/, names: SCRIPTS, options: [] },
  ];
}
