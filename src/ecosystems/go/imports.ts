import { posix } from "node:path";
import {
  ANYTHING,
  type Language,
  type Link,
  type Linker,
  type SourceFacts,
  type SourceTree,
} from "../imports/language.js";
import { perKey } from "../imports/path-index.js";
import { captures, startsPrograms, withoutCommentLines } from "../imports/scanning.js";

function scan(source: string): SourceFacts {
  const text = withoutCommentLines(source);
  const lists = captures(text.replace(/[ \t]\/\/.*/g, ""), /(?:^|;)[ \t]*import\b\s*(\([^)]*\)|.*)/gm);
  const imports = lists.flatMap((list) => captures(list, /["`]([^"`\s]+)["`]/g));
  return {
    imports,
    runsAnything:
      imports.some((name) => /^(plugin|go\/(parser|build)|golang\.org\/x\/tools\/go\/.*|.*\/testscript)$/.test(name)) ||
      (imports.includes("os/exec") && startsPrograms(text, /\.Command(?:Context)?\(/g)),
    // Go compiles what it runs, so listing a folder only finds data.
    readsFiles:
      /\.(?:Open|OpenFile|ReadFile|ReadDir|Glob|Walk|WalkDir|DirFS|Dir|Parse(?:Files|Glob))\(|^\/\/go:embed/m.test(
        text,
      ),
    holdsTests: /^func (?:Test|Example|Fuzz)/m.test(text),
  };
}

/** A package is compiled as a whole, and so are its tests. */
function linker({ index, settings }: SourceTree): Linker {
  const withTests = perKey((folder) => index.directlyIn(folder).filter((path) => path.endsWith(".go")));
  const packageIn = perKey((folder) => withTests(folder).filter((path) => !path.endsWith("_test.go")));
  const modules = index.endingWith("go.mod").flatMap((path) => {
    const [text, folder] = [settings.get(path) ?? "", posix.dirname(path)];
    const replaced = text.matchAll(/^(?:replace)?[ \t]*(\S+)(?: v\S+)? => (\.\S*)/gm);
    return [
      ...captures(text, /^module[ \t]+"?([^\s"]+)/gm).map((name) => ({ name, folder })),
      ...Array.from(replaced, ([, name = "", place = ""]) => ({ name, folder: posix.join(folder, place) })),
      { name: "", folder: posix.join(folder, "vendor") },
    ];
  });
  const linksOf = perKey((name): Link[] => {
    const owners = modules.filter((module) => module.name === "" || `${name}/`.startsWith(`${module.name}/`));
    const packages = owners
      .map((module) => packageIn(posix.join(module.folder, name.slice(module.name.length), ".")))
      .filter((files) => files.length > 0);
    // A missing package of the repository's own is generated. With no go.mod at all, any import may be its own.
    const own = owners.some((module) => module.name !== "") || (modules.length === 0 && name.includes("."));
    return packages.length === 0 && own ? [ANYTHING] : packages;
  });
  return {
    links: (path, { imports }) => [
      (path.endsWith("_test.go") ? withTests : packageIn)(posix.dirname(path)),
      ...imports.flatMap(linksOf),
    ],
  };
}

export const goImports: Language = { name: "go", files: /\.go$/, settings: /^go\.mod$/, scan, linker };
