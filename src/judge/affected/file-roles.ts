import { posix } from "node:path";
import { languageOf } from "../../ecosystems/imports/languages.js";
import { foldersAbove, type PathIndex } from "../../ecosystems/imports/path-index.js";
import { isManifest, isToolSettings } from "../../ecosystems/project-files.js";
import { isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import { FIX_ME_SETTINGS, namesPreloads } from "./preloads.js";

/**
 * How a file can come to matter to a test:
 * - `code` is imported;
 * - `settings` are read by tools, for a whole project;
 * - `foreign` code is in a language whose imports are not followed;
 * - `prose` is for people, and matters only to code that names it;
 * - `data` is all the rest.
 */
export type FileRole = "code" | "settings" | "foreign" | "prose" | "data";

const SETTINGS = /^\..|^(.*[.-]lock(\..*)?|.*\.conf(ig)?\.\w+|Dockerfile.*)$/;
const FOREIGN =
  /\.(c|cc|cpp|cxx|h|hh|hpp|cu|s|asm|pyx|pxd|pxi|f|f90|cs|fs|mm?|swift|rb|php|pl|pm|lua|r|jl|dart|exs?|erl|hs|ml|elm|clj[cs]?|zig|nim|sol|coffee|res|sh|bash|bats|ps1|proto|thrift|wasm|so|jar)$/i;
const ABOUT_THE_PROJECT =
  /^(readme|changelog|changes|history|news|licen[cs]e|copying|notice|authors|contributors|contributing|code.of.conduct|security|codeowners)([_-][\w-]+)?(\.(md|rst|txt|adoc))?$/i;
const MARKUP = /\.(md|markdown|mdx|rst|adoc)$/i;
const DOCS_FOLDER = /^((packages|apps|crates)\/[^/]+\/)?(docs?|documentation|changelog(\.d)?|newsfragments)\//;
const HOUSEKEEPING = /^\.(github|changeset|circleci|vscode|idea)\/|(^|\/)\.(mailmap|editorconfig)$/;
const FIXTURE = /(^|\/)(_*(fixtures?|snapshots)_*|testdata|node_modules)\//;

export function roleOf(path: string): FileRole {
  const name = posix.basename(path);
  const [isCode, isForeign] = [languageOf(path) !== undefined, FOREIGN.test(name)];
  if (!isTestFile(path) && !isCode && !isForeign && !FIX_ME_SETTINGS.test(path) && isProse(path, name)) return "prose";
  if (isRunnerSettings(path) || namesPreloads(path) || isToolSettings(path) || SETTINGS.test(name)) return "settings";
  if (isCode) return "code";
  return isForeign ? "foreign" : "data";
}

/** Markdown among the sources is as likely a template or a prompt, so it counts as data. */
function isProse(path: string, name: string): boolean {
  if (HOUSEKEEPING.test(path) || (MARKUP.test(name) && !path.includes("/"))) return true;
  if (DOCS_FOLDER.test(path)) return MARKUP.test(name) || /\.(txt|html|css|png|jpe?g|gif|svg|webp|pdf)$/i.test(name);
  return ABOUT_THE_PROJECT.test(name);
}

/** A script with no ending is code too, and MDX has imports. */
export function mayBeCode(path: string): boolean {
  const isScript = posix.extname(path) === "" && roleOf(path) === "data";
  return isScript || languageOf(path) !== undefined || FOREIGN.test(path) || path.endsWith(".mdx");
}

export function isFixture(path: string): boolean {
  return FIXTURE.test(path);
}

/** A test in a language that is not followed, such as `cart_spec.rb` or `CartTest.php`. */
export function isForeignTest(path: string): boolean {
  return FOREIGN.test(path) && isTestFile(path) && /\/test_[^/]*$|(_test|_spec|Tests?)\.\w+$/.test(path);
}

/** The folder whose tests a file governs: its project's, or for a `conftest.py` its own. */
export function scopeOf(path: string, index: PathIndex): string {
  if (posix.basename(path) === "conftest.py") return posix.dirname(path);
  // A manifest among the tests belongs to a fixture, and is not a project of its own.
  const isProject = (folder: string): boolean =>
    index.directlyIn(folder).some((file) => isManifest(file) && !isTestFile(file));
  return foldersAbove(path).find(isProject) ?? ".";
}
