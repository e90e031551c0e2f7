import type { Ecosystem, ProjectKind } from "../ecosystem.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";
import { jvmImports } from "./imports.js";
import { pomXml } from "./pom.js";

/** All that Maven's and Gradle's projects have in common. */
export const JVM: Omit<Ecosystem, keyof ProjectKind> & Pick<ProjectKind, "sources" | "looseTests"> = {
  sources: ["**/*.{java,kt,scala,groovy}"],
  looseTests: [],
  files,
  testFiles,
  failures,
  packaging: {
    registries: ["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org"],
    mirrorVariables: /^MVNW_REPOURL$/i,
    formats: [[/^pom\.xml$/, pomXml]],
  },
  toolchain: { homes: { JAVA_HOME: null }, systemFiles: ["maven/m2.conf", "maven/logging"] },
  grammars: [{ name: "java", endings: [".java"] }],
  imports: jvmImports,
};
