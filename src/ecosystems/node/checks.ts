import type { Check } from "../../core/environment.js";
import { type FileLinter, fileByFile } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { habitsOf } from "../habits.js";
import { dependenciesOf, type Package } from "./package.js";
import { kindOf, stepsOf, withoutWatching } from "./scripts.js";
import { testsOf } from "./tests.js";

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

export async function checksOf(folder: Folder, root: Folder, pkg: Package): Promise<Check[]> {
  const steps = CHECK_SCRIPTS.flatMap((script) => stepsOf(pkg, script)).filter((step) => kindOf(step) === "check");
  const commands = steps.map((step) => withoutWriting(withoutWatching(step.command)));
  commands.push(...(testsOf(folder, pkg, "npm")?.afterwards ?? []));
  const typed = dependenciesOf(pkg).includes("typescript") && folder.has("tsconfig.json");
  if (typed && !commands.some((command) => /\btsc\b/.test(command))) {
    const habits = await habitsOf([folder, root]);
    if (habits === "" || /\btsc\b/.test([habits, ...Object.values(pkg.scripts)].join("\n")))
      commands.push("tsc --noEmit");
  }
  return [...new Set(commands)].map((command) => fileByFile(command, folder, lintersFor(command, folder, pkg)));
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
