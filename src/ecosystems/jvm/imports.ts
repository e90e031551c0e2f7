import { posix } from "node:path";
import { ANYTHING, type Language, type Linker, type SourceFacts, type SourceTree } from "../imports/language.js";
import { append } from "../imports/path-index.js";
import { captures, withoutCommentLines } from "../imports/scanning.js";

/** Reflection, and the frameworks that find classes by scanning for them. */
const FINDS_CLASSES =
  /\b(?:forName|loadClass|ServiceLoader|ProcessBuilder|getRuntime\(\)\.exec|SelectPackages|springframework|quarkus|micronaut|archunit|cucumber|reflections|classgraph|(?:jakarta|javax)\.(?:enterprise|persistence|inject))\b/;

/** A class of the same package needs no import, so every word that could be a class's name counts as one. */
function scan(source: string): SourceFacts {
  const text = withoutCommentLines(source);
  return {
    imports: captures(text, /(?<![\p{L}\d_])(\p{Lu}[\p{L}\d_]*)/gu),
    declares: captures(text, /^(?:[\w-]+ ){0,5}@?(?:class|interface|enum|record|object|trait) ([\p{L}\d_]+)/gmu),
    runsAnything: FINDS_CLASSES.test(text.replaceAll("Charset.forName", "")),
    readsFiles: /\b(?:getResource\w*|ResourceBundle|Files|File\w*Reader|FileInputStream|\w+FileSource)\b/.test(text),
    holdsTests: /@(?:Parameterized|Repeated)?Test(?:Factory)?\b/.test(text),
  };
}

function linker({ facts }: SourceTree): Linker {
  const filesOf = new Map<string, string[]>();
  for (const [path, { declares }] of facts) {
    for (const name of declares ? new Set([posix.parse(path).name, ...declares]) : []) append(filesOf, name, path);
  }
  // Kotlin, Scala and Groovy have functions and implicits outside any class, which this does not follow.
  const others = [...facts].filter(([path, { declares }]) => declares && !path.endsWith(".java")).map(([path]) => path);
  return {
    links: (path, { imports }) => [
      // Annotation processors name what they generate after its source: CartImpl, AutoValue_Cart, ImmutableCart.
      ...imports.flatMap((name) => filesOf.get(name) ?? filesOf.get(sourceOfGenerated(name)) ?? []),
      others,
      ...(path.endsWith(".java") ? [] : ([ANYTHING] as const)),
    ],
  };
}

function sourceOfGenerated(name: string): string {
  return name.replace(/^(AutoValue_|Immutable|Dagger)|(Impl|Builder|_\w*)$/g, "");
}

export const jvmImports: Language = { name: "jvm", files: /\.(java|kt|scala|groovy)$/, scan, linker };
