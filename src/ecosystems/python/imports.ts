import { posix } from "node:path";
import {
  ANYTHING,
  type Language,
  type Link,
  type Linker,
  type SourceFacts,
  type SourceTree,
} from "../imports/language.js";
import { append, foldersAbove, perKey } from "../imports/path-index.js";
import { captures, startsPrograms } from "../imports/scanning.js";
import { pytestCollection } from "./collection.js";

const FROM = /(?:^|[;:])[ \t]*from[ \t]+([^\s;]{1,200}?)[ \t]*\bimport\b[ \t]*(\([^)]{0,50000}\)|[^\n;]*)/gm;
const IMPORT = /(?:^|[;:])[ \t]*import[ \t]+([^\n;]+)/gm;
const IMPORT_CALL = /\b(?:import_module|__import__|importorskip)\(\s*["']([\w.]+)["']\s*\)/g;
const COMPUTED_IMPORT =
  /\b(?:import_module|__import__)\b(?!\(\s*["']\w[\w.]*["']\s*\))|\b(?:spec_from_\w+|SourceFileLoader|load_source|(?:iter_)?entry_points|load_tests)\(/;
const LISTS_FOLDERS = /\b(?:listdir|scandir|iterdir|[ir]?glob|os\.walk|copytree)\(|\.walk\(\)/;
/** Modules that load code by its name or its place, or that drive a program. */
const LOADERS =
  /^(runpy|pkgutil|imp|lazy_loader|stevedore|django|pytest_django|celery|alembic|hydra|pexpect|sh|plumbum|selenium|playwright)(\.|:|$)/;
const CAN_START =
  /\bsubprocess\b|\bcreate_subprocess_|\bos\.(?:system|popen|exec|spawn)|\b(?:runpytest|script_runner)|\bfrom os import .*\b(?:system|popen)\b/;
const STARTS =
  /\b(?:run|call|check_call|check_output|get\w*output|[pP]open|system|create_subprocess_\w+|exec[lv]\w*|spawn\w+|runpytest\w*)\(/g;
const READS =
  /\bopen\((?![^\n]{0,200},\s*["'][wax]b?["'])|\.(?:read_\w+|load\w*|get_data|from_\w*file)\(|\b(?:importlib.resources|pkg_resources)\b/;

/** An import is `module`, or `module:name,name` for `from module import name, name`. */
function scan(source: string): SourceFacts {
  const text = source.replace(/(^|[ \t])#.*/gm, "").replaceAll("\\\n", " ");
  const namesIn = (list: string): string[] => list.split(",").flatMap((item) => /[^\s()]+/.exec(item)?.[0] ?? []);
  const imports = [
    ...Array.from(text.matchAll(FROM), ([, module, list = ""]) => `${module}:${namesIn(list).join()}`),
    ...captures(text, IMPORT).flatMap(namesIn),
    ...captures(text, IMPORT_CALL),
    ...captures(text, /^pytest_plugins\b[^=\n]*=\s*([[(][^\])]*|.*)/gm).flatMap(
      (list) => list.match(/\w[\w.]*/g) ?? [],
    ),
  ];
  const readsFiles = READS.test(text);
  return {
    imports: [...new Set(imports)],
    runsAnything:
      COMPUTED_IMPORT.test(text.replace(/^[ \t]*from importlib import import_module$/gm, "")) ||
      LISTS_FOLDERS.test(text) ||
      imports.some((name) => LOADERS.test(name)) ||
      (readsFiles && /(?<![.\w])(?:exec|eval)\(/.test(text)) ||
      (CAN_START.test(text) && startsPrograms(text, STARTS)),
    readsFiles,
    holdsTests: /^[ \t]*(?:async )?def test/m.test(text),
    holdsDoctests: /^[ \t]*>>> /m.test(text),
  };
}

function linker({ index, settings, isTestFile }: SourceTree): Linker {
  // By a module's or a package's path without its ending. Any folder counts as a package, as it does for Python.
  const modules = new Map<string, string[]>();
  for (const path of index.paths.filter((each) => /\.pyi?$/.test(each))) {
    for (const folder of foldersAbove(path)) modules.set(folder, modules.get(folder) ?? []);
    append(modules, path.replace(/(\/__init__)?\.pyi?$/, "").replace(/^__init__$/, "."), path);
  }
  const at = (module: string): string[] => modules.get(module) ?? [];
  const inside = (folder: string, name: string): string => (folder === "." ? name : `${folder}/${name}`);
  const isPackage = perKey((folder) => folder !== "." && index.has(`${folder}/__init__.py`));

  // Any folder may be on Python's path, so a top-level name is looked for everywhere.
  const rootsOf = new Map<string, string[]>();
  for (const module of modules.keys()) append(rootsOf, posix.basename(module), posix.dirname(module));
  const isAmongTests = perKey(isTestFile);
  const likelyRoots = (top: string, importer: string): string[] => {
    const roots = rootsOf.get(top) ?? [];
    const usual = roots.filter((root) => !isPackage(root) || root === posix.dirname(importer));
    // A test may have had a package's own folder put on the path.
    return usual.length === 0 && roots.length > 0 && isAmongTests(importer) ? roots : usual;
  };

  /** Importing a.b.c runs a and a.b too. */
  const walk = (root: string, parts: string[]): { place: string; files: string[] } => {
    const walked = { place: root, files: parts.length === 0 ? [...at(root)] : [] };
    for (const part of parts) {
      walked.place = inside(walked.place, part);
      walked.files.push(...at(walked.place));
    }
    return walked;
  };

  const submodulesOf = perKey((place) => index.directlyIn(place).filter((path) => path.endsWith(".py")));
  const linksOf = (importer: string, name: string): Link[] => {
    const [module = "", names = ""] = name.split(":");
    const dots = module.search(/[^.]|$/);
    const parts = module.split(".").filter(Boolean);
    const top = parts[0] ?? "";
    const roots = dots > 0 ? [foldersAbove(importer)[dots - 1] ?? "."] : likelyRoots(top, importer);
    const links: Link[] = [];
    let found = false;
    for (const root of roots) {
      const { place, files } = walk(root, parts);
      found ||= modules.has(place);
      links.push(...files);
      if (names === "*") links.push(submodulesOf(place));
      else if (index.under(place).length > 0)
        links.push(...names.split(",").flatMap((each) => at(inside(place, each))));
    }
    // A missing module of the repository's own package is generated or compiled, from sources that are not known.
    const isOwn = dots > 0 || roots.some((root) => isPackage(inside(root, top)));
    return isOwn && !found && !/version_*$/.test(module) ? [...links, ANYTHING] : links;
  };

  const { isDoctest, isNamedTest } = pytestCollection([...settings.values()].join("\n"));

  return {
    links: (path, facts) => [
      ...foldersAbove(path).flatMap((folder) => (isPackage(folder) ? at(folder) : [])),
      ...facts.imports.flatMap((name) => linksOf(path, name)),
      ...(isDoctest(path, facts) ? ([ANYTHING] as const) : []),
    ],
    named: (word) => {
      const parts = /^\w+(\.\w+)*$/.test(word) ? word.split(".") : [];
      return (rootsOf.get(parts[0] ?? "") ?? []).flatMap((root) => (isPackage(root) ? [] : walk(root, parts).files));
    },
    isTest: (path, facts) =>
      isDoctest(path, facts) || (facts?.holdsTests === true && (isNamedTest(path) || isTestFile(path))),
  };
}

export const pythonImports: Language = {
  name: "python",
  files: /\.pyi?$/,
  settings: /^(pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml))$/,
  scan,
  linker,
  importsByName,
};

const IMPORT_LIST = /^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)/gm;

function importsByName(from: string, text: string, module: string): boolean {
  const folder = posix.dirname(from);
  return [...text.matchAll(IMPORT_LIST)].some(([, source = "", list = ""]) => {
    const dots = /^\.*/.exec(source)?.[0].length ?? 0;
    const names = list.split(",").flatMap((each) => /[\w.]+/.exec(each)?.[0] ?? []);
    return ["", ...names].some((name) => {
      const path = `${source.slice(dots)}.${name}`.split(".").filter(Boolean).join("/");
      if (dots > 0) return posix.join(folder, "../".repeat(dots - 1), path).replace(/\/$/, "") === module;
      return [".", "src", folder].some((root) => posix.join(root, path) === module) || isDeepSuffix(path, module);
    });
  });
}

/** A dotted name finds its module under any source root. A single word could be any library's. */
const isDeepSuffix = (path: string, module: string): boolean => path.includes("/") && module.endsWith(`/${path}`);
