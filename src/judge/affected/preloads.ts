import { languageOf } from "../../ecosystems/imports/languages.js";
import { jsonObjectOf, stringsIn } from "../../ecosystems/manifest-text.js";
import { isRunnerSettings } from "../../ecosystems/test-files.js";

export const FIX_ME_SETTINGS = /^\.github\/fix-me\.ya?ml$/;

/** For each kind of file, the part that says how tests are started. */
const STARTING_PARTS: [path: RegExp, partOf: (text: string) => string][] = [
  [/(^|\/)package\.json$/, packagePart],
  [
    /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    (text) => sections(text, /^(?=\[)/m, /^\[.*(pytest|testenv|entry.points)/),
  ],
  [/(^|\/)((GNUm|M|m)akefile|[jJ]ustfile)$/, (text) => sections(text, /^(?=\S)/m, /^(?!#|\.PHONY).*(test|check)/i)],
  [/(^|\/)(scripts?\/test|(run[-_]?)?tests?\.sh)$/, (text) => text],
  [FIX_ME_SETTINGS, (text) => text],
];

/** Whether the file, which is not code, may name code for the runner to load before any test. */
export function namesPreloads(path: string): boolean {
  return STARTING_PARTS.some(([name]) => name.test(path)) || (isRunnerSettings(path) && !languageOf(path));
}

export function startingPart(path: string, text: string): string {
  return STARTING_PARTS.find(([name]) => name.test(path))?.[1](text) ?? text;
}

/** The words of a command or a setting that could be paths or modules. */
export function preloadWords(text: string): string[] {
  const words = text.replaceAll("<rootDir>", ".").match(/[\p{L}\d_@./-]+/gu) ?? [];
  return [...new Set(words.map((word) => word.replace(/^-p(?=\w)/, "")))];
}

function packagePart(text: string): string {
  const { scripts, jest, mocha, ava, tap, vitest } = jsonObjectOf(text);
  const testing = Object.entries(Object(scripts)).filter((script) =>
    /test|spec|unit|jest|mocha|\b(ava|tap)\b/.test(script.join(" ")),
  );
  return stringsIn([testing, jest, mocha, ava, tap, vitest]).join("\n");
}

function sections(text: string, boundary: RegExp, wanted: RegExp): string {
  return text
    .split(boundary)
    .filter((section) => wanted.test(section))
    .join("\n");
}
