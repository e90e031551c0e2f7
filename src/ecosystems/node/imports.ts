import { builtinModules } from "node:module";
import { posix } from "node:path";
import {
  ANYTHING,
  type Language,
  type Link,
  type Linker,
  type SourceFacts,
  type SourceTree,
} from "../imports/language.js";
import { foldersAbove, perKey } from "../imports/path-index.js";
import { captures, startsPrograms, withoutCommentLines } from "../imports/scanning.js";
import { jsonObjectOf, stringsIn, valueAt } from "../manifest-text.js";
import { aliasesOf } from "./aliases.js";

const FILES = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;
const IMPORT =
  /(?:\b(?:from|import)\s{0,80}|\b(?:import|require|require\.resolve|meta\.resolve|(?:require|import)(?:Actual|Mock)|(?:jest|vi)\.(?:mock|doMock))\s{0,80}\(\s{0,80})["'`]([^"'`\s$]{1,300})["'`]/g;
const COMPUTED_IMPORT =
  /(?<![.\w$])(?:import|require|(?:module|main)\.require|\w+\.(?:require|import)Actual)\s*\((?!\s*(?:["'][^"'\n]*["']|`[^`$]*`)\s*[,)]|\))|\b(?:import\.meta\.glob|require\.context)\b|\bcreateRequire\([^)\n]*\)\(/;
const LISTS_FOLDERS = /\b(?:readdir|opendir|glob|cp)(?:Sync)?\b\s*[(,}]/;
/** Packages that load code by its place, or that drive a program or a browser. */
const LOADERS =
  /^(worker_threads|cluster|execa|cross-spawn|nano-spawn|tinyexec|zx|shelljs|(fast-|tiny)?glob(by)?|require-(all|dir\w*)|import-fresh|jiti|@fastify\/autoload|@nuxt\/test-utils|@playwright\/test|playwright|puppeteer|cypress)(\/|$)/;
const STARTS = /\b(?:exec|execFile|spawn|fork)(?:Sync)?\(/g;
const BUILT_IN = new Set(builtinModules);
const ENDINGS = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".d.ts", ".json", ".vue", ".svelte"];
/** Helpers and benchmarks may call `describe`, but no test run loads them by themselves. */
const NO_TEST = /(^|\/)_?(helpers?|utils?|support|common|shared|setup)[./]|\.bench(mark)?\.\w+$/;
const BUILT = /^(dist|build|out|lib|esm?|cjs)\//;

function scan(source: string): SourceFacts {
  const text = withoutCommentLines(source);
  const imports = captures(text, IMPORT).map((name) => name.replace(/^node:(?=fs|child_|worker_|cluster|vm)/, ""));
  const readsFiles =
    /\b(?:readFile|readJ[sS][oO][nN]|createReadStream|loadEnvFile|toMatchFileSnapshot|Bun\.file)|\bopen(?:Sync)?\(/.test(
      text,
    );
  return {
    imports,
    runsAnything:
      COMPUTED_IMPORT.test(text) ||
      LISTS_FOLDERS.test(text) ||
      imports.some((name) => LOADERS.test(name)) ||
      // `require` under another name, or a file that is read in order to be run.
      /\b(?!require\b)\w+ = (?:\w+\.)?createRequire\(|\b(?:Bun\.spawn|Deno\.Command|cy\.visit)/.test(text) ||
      (readsFiles && (imports.includes("vm") || /\b(?:eval|Function)\(/.test(text))) ||
      (imports.includes("child_process") && startsPrograms(text, STARTS)),
    readsFiles,
    holdsTests:
      /^[ \t]*(?:await )?(?:describe|suite|it|test)(?:\.\w+)*\(\s*["'`].{0,300}["'`],\s*(?:async|function|[({]|\w+ =>)/m.test(
        text,
      ),
    holdsDoctests: text.includes("if (import.meta.vitest)"),
  };
}

function linker(tree: SourceTree): Linker {
  const { index, settings, isTestFile } = tree;
  const manifestIn = perKey((folder) => jsonObjectOf(settings.get(posix.join(folder, "package.json")) ?? ""));
  const packageFolders = index.endingWith("package.json").map((path) => posix.dirname(path));
  const packageOf = (path: string): string =>
    foldersAbove(path).find((folder) => index.has(posix.join(folder, "package.json"))) ?? ".";
  const sourcesOf = perKey((folder) => index.under(folder).filter((path) => FILES.test(path) && !isTestFile(path)));
  const packagesNamed = perKey((name) => packageFolders.filter((folder) => manifestIn(folder).name === name));
  const declared = new Map(
    packageFolders.flatMap((folder) =>
      ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"].flatMap((list) =>
        Object.entries(Object(manifestIn(folder)[list])).map(([name, range]) => [name, String(range)] as const),
      ),
    ),
  );
  const aliases = aliasesOf(tree);

  /** Every file that the path could mean. TypeScript's sources are imported by the names that they compile to. */
  const filesAt = perKey((path): string[] => {
    const stem = path.replace(/\.[cm]?jsx?$/, "");
    const variants = (base: string): string[] => ENDINGS.map((ending) => base + ending);
    const compiled = stem === path ? [] : [".ts", ".tsx", ".mts", ".cts", ".d.ts"].map((ending) => stem + ending);
    return [path, ...compiled, ...variants(path), ...variants(posix.join(path, "index"))].filter((each) =>
      index.has(each),
    );
  });
  /** A package whose entry points are built, or are patterns, stands for all its sources. */
  const entriesOf = perKey((folder): Link[] => {
    const { main, module, browser, exports } = manifestIn(folder);
    const named = stringsIn([main, module, browser, exports]).map((entry) => filesAt(posix.join(folder, entry)));
    const entries = named.length > 0 ? named : [filesAt(folder)];
    return entries.every((files) => files.length > 0) ? entries.flat() : [sourcesOf(folder)];
  });
  const moduleAt = (path: string): Link[] => [
    ...filesAt(path),
    ...(index.has(posix.join(path, "package.json")) ? entriesOf(path) : []),
  ];
  const inPackage = (folder: string, inner: string): Link[] => {
    if (inner === "") return entriesOf(folder);
    const exported = stringsIn(valueAt(manifestIn(folder), "exports", `./${inner}`));
    const targets = "exports" in manifestIn(folder) ? exported : [inner];
    const found = targets.map((target) => moduleAt(posix.join(folder, target)));
    return found.length > 0 && found.every((links) => links.length > 0) ? found.flat() : [sourcesOf(folder)];
  };

  const linksOf = (importer: string, specifier: string): Link[] => {
    const name = specifier.replace(/(?<=.)[?#].*/, "");
    if (/^\.\.?(\/|$)/.test(name)) {
      const found = moduleAt(posix.join(posix.dirname(importer), name, "."));
      return found.length > 0 || name.includes("node_modules/") ? found : [ANYTHING];
    }
    if (/^(node|bun|npm|jsr|https?|data):/.test(name)) return [];
    const [, packageName = "", inner = ""] = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:\/(.*))?$/.exec(name) ?? [];
    const found = [
      ...aliases.targets(importer, name).flatMap(moduleAt),
      ...packagesNamed(packageName).flatMap((folder) => inPackage(folder, inner)),
    ];
    if (found.length > 0 || BUILT_IN.has(name)) return found;
    const range = declared.get(packageName);
    if (range !== undefined) return /^(file|link|portal|workspace):|^\./.test(range) ? [ANYTHING] : [];
    // Not a declared package: either an alias that only a runner's settings explain, or a tool that is installed anyway.
    if (packageName === "" || aliases.hasUnreadable) return [ANYTHING];
    return [...ENDINGS, "", "/index.js", "/index.ts"].flatMap((ending) => index.endingWith(name + ending));
  };

  /** Tracked build output is made again from the sources beside it. */
  const builtFrom = (path: string): Link[] => {
    const folder = packageOf(path);
    const hasBuild = valueAt(manifestIn(folder), "scripts", "build") !== undefined;
    const inner = folder === "." ? path : path.slice(folder.length + 1);
    if (!BUILT.test(inner)) return [];
    if (inner.startsWith("lib/")) return hasBuild ? [sourcesOf(posix.join(folder, "src"))] : [];
    return [sourcesOf(folder)];
  };

  return {
    links: (path, { imports }) => [...imports.flatMap((name) => linksOf(path, name)), ...builtFrom(path)],
    named: (word, folder) => (word.includes("/") ? filesAt(posix.join(folder, word, ".")) : []),
    isTest: (path, facts) => facts?.holdsDoctests === true || (facts?.holdsTests === true && !NO_TEST.test(path)),
  };
}

export const nodeImports: Language = {
  name: "node",
  files: FILES,
  settings:
    /^(package\.json|[jt]sconfig.*\.json|\.babelrc.*|(vite|vitest|jest|babel|webpack|karma)[.\w-]*\.conf(ig)?\.\w+)$/,
  scan,
  linker,
};
