import type { Ecosystem, ProjectKind } from "../ecosystem.js";
import { ciRules } from "./ci-rules.js";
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
    registries: [
      "repo.maven.apache.org",
      "repo1.maven.org",
      "plugins.gradle.org",
      "plugins-artifacts.gradle.org",
      "services.gradle.org",
    ],
    mirrorVariables: /^MVNW_REPOURL$/i,
    formats: [[/^pom\.xml$/, pomXml]],
  },
  ci: ciRules,
  toolchain: { homes: { JAVA_HOME: null }, systemFiles: ["maven/m2.conf", "maven/logging"] },
  grammars: [{ name: "java", endings: [".java"] }],
  imports: jvmImports,
};

/** The oldest long-term JDK that is at least this release. */
export function longTermJdk(release: number): number {
  return [8, 11, 17, 21, 25].find((jdk) => jdk >= release) ?? release;
}

export function releaseNumber(text: string): number | undefined {
  const digits = text.trim().match(/^(?:1\.)?(\d\d?)(?!\d)/)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
