import { isTestFile } from "../ecosystems/test-files.js";

/** "other" is docs, examples, settings, data, and code that is vendored or generated. */
export type FileKind = "source" | "test" | "other";

const CODE =
  /\.(?:pyx?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|clj[cs]?|c|cc|cpp|cxx|h|hh|hpp|cu|cs|fs|mm?|swift|rb|php|pl|pm|lua|r|jl|dart|exs?|erl|hs|ml|elm|zig|nim|sol|f90|sh|bash|ps1)$/i;
const SIDE_FOLDER =
  /(?:^|\/)(?:docs?|documentation|examples?|demos?|samples?|bench(?:marks?|es)?|_?vendor(?:ed)?|third[_-]?party|node_modules|dist|fixtures)\//i;
/** A library copied in under its version number, a bundle, or declarations that repeat the sources' names. */
const DERIVED = /(?:-\d{1,3}\.\d{1,3}\.\d{1,3}|\.min)\.js$|\.d\.[cm]?ts$/;
/** In Java and its kin, the folders below are a package's name, which often has "example" in it. */
const PACKAGE_FOLDERS = /src\/main\/.*/s;

export function kindOf(path: string): FileKind {
  if (!CODE.test(path)) return "other";
  if (isTestFile(path)) return "test";
  return DERIVED.test(path) || SIDE_FOLDER.test(path.replace(PACKAGE_FOLDERS, "")) ? "other" : "source";
}
