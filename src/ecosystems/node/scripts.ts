import picomatch from "picomatch";
import type { Package } from "./package.js";

/** One simple command of a package script. */
export interface PackageScriptStep {
  command: string;
  /** The names of the scripts that lead to it, outermost first, with spaces between. */
  trail: string;
}

const MAX_STEPS = 100;
const RUN_ONE =
  /^(?:npm (?:run(?:-script)? |(?=test\b|t$))|(?:pnpm|yarn) (?:run )?|bun run |node --run )(?:(?:-s|--silent) )?([\w:.-]+)(?: (?:-s|--silent))?(?: --)?( .*)?$/;
const SETS_VARIABLES = /^(?:cross-env |env )?((?:\w+=[\w./:,+-]* )+)/;
/** pnpm runs every script that a regular expression matches. Only the plain ones are followed. */
const RUN_MATCHING = /^pnpm run (?:--\S+ )*["']?\/(\^?)([\w:-]+)(?:\.[*+])?\/["']?$/;
const RUN_MANY = /^(?:run-s|run-p|npm-run-all2?|concurrently) (.+)$/;
/** Arguments that send a script to other packages, so that it is not this package's script of that name. */
const ELSEWHERE = / (?:-w|-ws|-r|--workspaces?|--recursive|--filter|--prefix)\b/;

/** What running a script runs, in order, through its pre and post hooks and its calls of other scripts. */
export function stepsOf(pkg: Package, name: string): PackageScriptStep[] {
  const steps: PackageScriptStep[] = [];
  const visited = new Set<string>();
  /** `variables` were set for the call that leads here, and so hold for each of its commands. */
  const visit = (script: string, extra: string, callers: string, variables: string): void => {
    const isCircular = `${callers} `.includes(` ${script} `);
    if (isCircular || visited.has(variables + script) || !Object.hasOwn(pkg.scripts, script)) return;
    if (steps.length > MAX_STEPS) return;
    visited.add(variables + script);
    const trail = `${callers} ${script}`;
    visit(`pre${script}`, "", callers, variables);
    for (const command of splitChain(`${pkg.scripts[script]}${extra}`)) {
      const [lead = "", own = ""] = SETS_VARIABLES.exec(command) ?? [];
      const calls = scriptsCalledBy(pkg, command.slice(lead.length));
      if (calls.length === 0) steps.push({ command: withVariables(variables, command), trail });
      for (const call of calls) visit(call.script, call.extra, trail, variables + own);
    }
    visit(`post${script}`, "", callers, variables);
  };
  visit(name, "", "", "");
  return steps;
}

/** Variables in front of a command reach neither its own arguments nor the rest of a pipe. */
function withVariables(variables: string, command: string): string {
  const needsExport = hasControlFlow(command) || /[$|]/.test(command);
  return variables && needsExport ? `( export ${variables}&& ${command} )` : variables + command;
}

function hasControlFlow(script: string): boolean {
  const unquoted = script.replace(/"(?:\\.|[^"\\])*"|'[^']*'/g, "");
  return /[;()`{]|\|\||(^|&& *)cd /.test(unquoted.replace(/\{[^\s{}]*\}/g, ""));
}

/** Splits at `&&`, outside quotes. A script with other control flow stays whole. */
function splitChain(script: string): string[] {
  if (hasControlFlow(script)) return [script.trim()];
  const parts = script.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|&(?!&)(?<!&&)|[^&])+/g) ?? [];
  return parts.map((part) => part.trim()).filter(Boolean);
}

function scriptsCalledBy(pkg: Package, command: string): { script: string; extra: string }[] {
  const [, isAnchored, part] = command.match(RUN_MATCHING) ?? [];
  if (part) {
    const names = Object.keys(pkg.scripts).filter((key) => (isAnchored ? key.startsWith(part) : key.includes(part)));
    return names.map((key) => ({ script: key, extra: "" }));
  }
  const [, script, extra = ""] = command.match(RUN_ONE) ?? [];
  if (script) return Object.hasOwn(pkg.scripts, script) && !ELSEWHERE.test(extra) ? [{ script, extra }] : [];
  const patterns = (command.match(RUN_MANY)?.[1]?.match(/[\w:*.-]+/g) ?? []).map((word) => word.replace(/^npm:/, ""));
  const asPath = (text: string): string => text.replaceAll(":", "/");
  return patterns
    .filter(Boolean)
    .flatMap((pattern) =>
      Object.keys(pkg.scripts).filter((key) => key && picomatch.isMatch(asPath(key), asPath(pattern))),
    )
    .map((key) => ({ script: key, extra: "" }));
}

export type StepKind = "runner" | "browser" | "check" | "build" | "report" | "other";

function program(names: string): RegExp {
  return new RegExp(`(?:^|[\\s/])(?:${names})(?:\\.[cm]?js)?(?:\\s|$)`);
}

export const INSTALLED_RUNNERS = "jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|borp|qunit";
const RUNNER = program(`${INSTALLED_RUNNERS}|(?:node|tsx)(?: \\S+)* --test|(?:react-scripts|craco|bun) test`);
const BROWSER = program("karma|playwright|cypress|wtr|web-test-runner|wdio|testcafe|testem|ng test|--browser\\S*");
const CHECKER = program(
  "eslint|oxlint|tslint|jshint|xo|standard|stylelint|biome|prettier|tsd|dtslint|tstyche|attw|publint|flow|(?:vue-)?tsc(?: \\S+)* --noEmit",
);
const BUILDER = program("tsc|tsup|tsdown|rollup|webpack|esbuild|babel|microbundle|unbuild|swc|vite build");

export function kindOf({ command, trail }: PackageScriptStep): StepKind {
  if (BROWSER.test(command) || /\b(browser|e2e|karma)\b/.test(trail.replace(/ \S*build.*/, ""))) return "browser";
  if (RUNNER.test(command)) return "runner";
  if (/\b(coveralls|codecov|npm audit)\b/.test(command) || /\b(stats|size|docs|website)\b/.test(trail)) return "report";
  if (CHECKER.test(command)) return "check";
  if (/\b(pre|post)?(build|compile)/.test(trail)) return "build";
  if (/lint|format|check|\b(types?|ts)\b/.test(trail)) return "check";
  return BUILDER.test(command) ? "build" : "other";
}

export function withoutWatching(command: string): string {
  return command
    .replace(/ --watch(?:All)?(?:=true)?(?= |$)| --watch-path[= ]\S+/g, "")
    .replace(/(\b(?:mocha|vitest|ava|tsc)\b.*?) -w(?= |$)/, "$1")
    .replace(/(^| )vitest (?:watch|dev)(?= |$)/, "$1vitest run");
}
