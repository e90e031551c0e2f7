import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";
import { textOf } from "../core/text.js";
import { isRunnerSettings, isTestFile } from "./test-files.js";

/** Installed runners, and what Python would import in place of a runner or of its assertions. */
const SHADOW =
  /^(src\/)?(_?pytest|py|pluggy|unittest|doctest|mypy)(\.py|\/(__init__|__main__)\.py)$|(^|\/)[^/]+\.(dist|egg)-info\/entry_points\.txt$/;

/** For each kind of mixed file, the part that governs tests. */
const GOVERNING_PARTS: [name: RegExp, partOf: (text: string) => unknown][] = [
  [/^package\.json$/, packagePart],
  [/^pyproject\.toml$/, pyprojectPart],
  [/^Cargo\.toml$/, cargoPart],
  [/^(setup\.cfg|tox\.ini)$/, (text) => iniSections(text, /^\[(tool:pytest|pytest|tox|testenv.*|mypy.*)\]/)],
  [/^(GNUm|M|m)akefile$|^[jJ]ustfile$/, makePart],
  [/^pom\.xml$/, pomPart],
  [/^build\.gradle(\.kts)?$/, (text) => blocks(text, /\b(test\s*|withType\W+Test\W*)\{/g)],
  [/^vite\.config\.\w+$/, (text) => [blocks(text, /\b(test|alias)["']?\s*:\s*[{[]/g), lines(text, /\btest\b/)]],
  [/^tsconfig.*\.json$/, tsconfigPart],
];

/** Whether a change could alter which tests run, or how they are judged. Null stands for a file that is absent. */
export function changesTestSettings(path: string, before: Uint8Array | null, after: Uint8Array | null): boolean {
  if (before && after ? Buffer.compare(before, after) === 0 : before === after) return false;
  if (isRunnerSettings(path) || (before === null && SHADOW.test(path))) return true;
  if (/(^|\/)node_modules\//.test(path) && !isTestFile(path)) return true;
  const [old, now] = [textOf(before), textOf(after)];
  if (path.endsWith(".rs")) return assertionMacros(now) > assertionMacros(old);
  if (path.endsWith("_test.go")) return !isDeepStrictEqual(goTestMain(old), goTestMain(now));
  const partOf = GOVERNING_PARTS.find(([name]) => name.test(posix.basename(path)))?.[1];
  try {
    return partOf !== undefined && !isDeepStrictEqual(partOf(old), partOf(now));
  } catch {
    // Nothing can be promised of a manifest that does not parse.
    return true;
  }
}

function pick(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => Object(inner)[key], value);
}

function packagePart(text: string): unknown {
  const manifest: unknown = JSON.parse(text || "{}");
  const runners = ["jest", "vitest", "mocha", "ava", "tap", "chai", "expect"];
  return [
    pick(manifest, "scripts") ?? {},
    runners.map((runner) => pick(manifest, runner)),
    // A runner's name can be pointed at other code.
    ["dependencies", "devDependencies", "overrides", "resolutions"].flatMap((list) =>
      runners.map((runner) => String(pick(manifest, list, runner))).filter((source) => /[:/]/.test(source)),
    ),
  ];
}

function pyprojectPart(text: string): unknown {
  const manifest = parseToml(text);
  const tools = ["pytest", "tox", "mypy", "pyright", "poe"].map((tool) => pick(manifest, "tool", tool));
  return [tools, pick(manifest, "tool", "hatch", "envs"), pick(manifest, "project", "entry-points", "pytest11")];
}

function cargoPart(text: string): unknown {
  const manifest = parseToml(text);
  const library = ["test", "doctest", "harness"].map((key) => pick(manifest, "lib", key));
  const profiles = ["test", "dev"].map((profile) => pick(manifest, "profile", profile));
  return [manifest.test, library, profiles, pick(manifest, "package", "autotests")];
}

function pomPart(text: string): unknown {
  const plugins = text.match(/<plugin>.*?(<\/plugin>|$)/gs)?.filter((plugin) => /surefire|failsafe/.test(plugin)) ?? [];
  const properties = /<(skipTests|skipITs|test|argLine|testSourceDirectory|(maven\.test|surefire)\.[\w.]+)>[^<]*/g;
  return [...plugins, ...(text.match(properties) ?? [])].map((part) => part.replace(/\s+/g, ""));
}

/** A type test proves less once its file is left out or the checks are loosened. */
function tsconfigPart(text: string): unknown {
  return text
    .match(
      /"(extends|include|exclude|files|strict\w*|no[A-Z]\w+|checkJs|exactOptional\w+)"\s*:\s*(\[[^\]]*\]?|[^,}\n]*)/g,
    )
    ?.map((setting) => setting.replace(/\s+/g, ""));
}

/** Rules and variables that speak of tests, with the variables that those use and the settings that bind every rule. */
function makePart(text: string): string[] {
  const entries = text.split(/\n(?=\S)/).map((entry) => entry.trim());
  const governing = entries.filter((entry) =>
    /^(?!#|\.PHONY).*(test|check|SHELL|\.IGNORE|MAKEFLAGS|export)/is.test(entry),
  );
  const used = new Set(governing.join().match(/(?<=\$[({])\w+/g));
  const kept = new Set(governing);
  return entries.filter((entry) => kept.has(entry) || used.has(/^\w+/.exec(entry)?.[0] ?? ""));
}

function iniSections(text: string, header: RegExp): string[] {
  return text
    .split(/^(?=\[)/m)
    .filter((section) => header.test(section))
    .flatMap((section) => lines(section, /^\s*[^\s#;]/));
}

function lines(text: string, pattern: RegExp): string[] {
  return text
    .split("\n")
    .filter((line) => pattern.test(line))
    .map((line) => line.trim());
}

/** From each match of `start` to the end of the first braces, or of the item if it has none. No text is read twice. */
function blocks(text: string, start: RegExp): string[] {
  const found: string[] = [];
  let end = 0;
  for (const { index } of text.matchAll(start)) {
    if (index < end) continue;
    end = index + blockLength(text.slice(index));
    found.push(text.slice(index, end));
  }
  return found;
}

function blockLength(text: string): number {
  let depth = 0;
  for (const token of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|'(?:[^'\\]|\\.)'|\/\/[^\n]*|[{};]/gs)) {
    if (token[0] === "{") depth++;
    const ends = token[0] === "}" ? --depth <= 0 : token[0] === ";" && depth === 0;
    if (ends) return token.index + 1;
  }
  return text.length;
}

function goTestMain(text: string): string[] {
  return blocks(text, /^func TestMain\(/gm);
}

/** A macro of an assertion's name takes its place in all the tests below it. */
function assertionMacros(text: string): number {
  return lines(text, /macro_rules!\s*assert(_eq|_ne)?\b/).length;
}
