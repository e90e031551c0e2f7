import type { FileKinds, TestFileRules } from "../knowledge.js";
import { blocks, changesPart, type Parts } from "../text-parts.js";

export const files: FileKinds = {
  manifests: ["pom.xml", "build.gradle{,.kts}"],
  settings: ["*.gradle{,.kts}", "gradle.properties", "*.versions.toml", "{module,package}-info.java"],
  lockfiles: [],
  caches: ["**/.gradle/**"],
  byproducts: [
    "**/*.class",
    "**/target/{classes,test-classes,surefire-reports,maven-status}/**",
    "**/build/{classes,test-results,reports,resources,generated,tmp,libs,kotlin}/**",
  ],
};

const GOVERNING: Parts = [
  [/(^|\/)pom\.xml$/, pomPart],
  [
    /(^|\/)build\.gradle(\.kts)?$/,
    (text) => blocks(text, /\b(test\s*|withType\W+Test\W*|named\W+(Test\W+)?test\W*)\{/g),
  ],
];

export const testFiles: TestFileRules = {
  names: /^(Test\w*|\w*(Tests?|TestCase|IT|Spec))\.(java|kt|scala|groovy)$/,
  // Build tools go by the folder alone.
  nameIsNotEnough: /./,
  always: /(^|\/)src\/(test|it|testFixtures|\w+Test)\//,
  never: /(^|\/)src\/main\/.*\.(java|kt|scala|groovy)$/,
  settings: /(^|\/)(junit-platform\.properties|testng\.xml|\.mvn\/(maven\.config|jvm\.config|extensions\.xml))$/,
  changesSettings: (path, before, after) => changesPart(GOVERNING, path, before, after),
};

function pomPart(text: string): unknown {
  const plugins = text.match(/<plugin>.*?(<\/plugin>|$)/gs)?.filter((plugin) => /surefire|failsafe/.test(plugin)) ?? [];
  const properties = /<(skipTests|skipITs|test|argLine|testSourceDirectory|(maven\.test|surefire)\.[\w.]+)>[^<]*/g;
  return [...plugins, ...(text.match(properties) ?? [])].map((part) => part.replace(/\s+/g, ""));
}
