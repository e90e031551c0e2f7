import { isTestFile } from "../../core/test-files.js";
import type { IndexedFile } from "./blob-index.js";

const CODE =
  /\.(?:pyx?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|clj[cs]?|c|cc|cpp|cxx|h|hh|hpp|cu|cs|fs|mm?|swift|rb|php|pl|pm|lua|r|jl|dart|exs?|erl|hs|ml|elm|zig|nim|sol|f90|sh|bash|ps1)$/i;
const ASIDE =
  /(?:^|\/)(?:docs?|documentation|examples?|demos?|samples?|bench(?:marks?|es)?|vendor(?:ed)?|_vendor|third[_-]?party|node_modules|dist|fixtures|testdata)\//i;
/** In Java and its kin, folders under this one are a package's name, which often has "example" in it. */
const PACKAGE_FOLDERS = /\/?src\/main\/.*/s;

/** How likely a file is to need a fix before the issue is read. Nothing is ruled out: some bugs live in docs. */
export function fileWeight({ path, digest }: IndexedFile): number {
  const aside = digest.generated || isTestFile(path) || ASIDE.test(path.replace(PACKAGE_FOLDERS, "/"));
  return (aside ? 0.4 : 1) * (CODE.test(path) ? 1 : 0.5);
}
