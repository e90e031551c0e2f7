import { posix } from "node:path";
import { z } from "zod";
import type { Runtime } from "../../core/environment-plan.js";
import { shellWord } from "../../core/shell.js";
import { type CiJob, callsOfKind, lineOf } from "../ci-job.js";
import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import { wholeCheck } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { pinnedVersion } from "../pinned-version.js";
import { printsVersion, RUNTIME_HOME } from "../runtime.js";
import { JVM, longTermJdk, releaseNumber } from "./jvm.js";

const DEFAULT_JDK = 17;
const MVN = "mvn --batch-mode --no-transfer-progress";
/** Surefire fetches its provider only when it has test classes to run. This gives it every class, and no method. */
const NO_TEST =
  "'-Dtest=*#noSuchMethod' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Dmaven.test.failure.ignore";

const DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
const NEWER_MAVEN = "3.9.16";

const pomSchema = z.object({
  project: z.object({ properties: z.record(z.string(), z.unknown()).catch({}) }).catch({ properties: {} }),
});

export const maven: Ecosystem = {
  ...JVM,
  name: "Maven",
  markers: ["pom.xml"],
  programs: ["mvn", "mvnw", "java", "javac"],
  hasTests: async (folder) => folder.hasAny("**/{test,tests}/**/*.{java,kt,scala,groovy}"),
  keepsTestCommand: true,
  plan,
};

async function plan(folder: Folder, root: Folder, job?: CiJob): Promise<ProjectPlan> {
  const pom = (await folder.text("pom.xml")).replace(/<!--.*?(-->|$)/gs, "");
  const poms = folder.matching(["**/pom.xml"], ["**/src/**"]);
  const goals = (plugins: Record<string, string>): string[] =>
    Object.entries(plugins).flatMap(([plugin, goal]) =>
      pom.includes(`<artifactId>${plugin}</artifactId>`) ? [goal] : [],
    );
  const format = goals({ "spotless-maven-plugin": "spotless", "spring-javaformat-maven-plugin": "spring-javaformat" });
  const checks = goals({ "maven-checkstyle-plugin": "checkstyle:check", "maven-pmd-plugin": "pmd:check" });
  const trials = [...format.map((prefix) => `${prefix}:apply`), ...checks];
  const outputs = poms.map((path) => posix.join(posix.dirname(path), "target"));
  const modules = await modulesOf(folder);
  // A module may need another as a jar, and `mvn test` makes none.
  const ciMakesJars = callsOfKind(job, "test").some((call) => / (package|verify|install)( |$)/.test(lineOf(call)));
  const phase = modules.length > 0 && ciMakesJars ? "package" : "test";
  return {
    ...NOTHING_TO_RUN,
    image: `maven:3-eclipse-temurin-${await jdkFor(folder, root, pom)}`,
    runtime: newerMaven(folder),
    // Plugins fetch their parts when they first run.
    setup: [`${MVN} ${phase} ${NO_TEST}`, ...trials.map((goal) => `${MVN} ${goal} || true`)],
    manifests: [...poms, ...folder.matching([".mvn/*"])],
    // Maven keeps the classes and resources of files that another commit had.
    refresh: [`git clean -qfdx -- ${outputs.map(shellWord).join(" ")}`],
    test: `${MVN} --offline --fail-at-end ${phase}`,
    format: format.map((prefix) => ({ command: `${MVN} --offline ${prefix}:apply`, files: ["**/*.java", "**/*.kt"] })),
    covered: modules,
    checks: checks.map((goal) => wholeCheck(`${MVN} --offline ${goal}`)),
    // Java takes the home folder from the user database, which may not know a sandbox's user.
    env: { MAVEN_OPTS: "-Duser.home=$HOME" },
    resolvers: [
      {
        manifests: poms,
        lockfiles: [],
        command: `${MVN} ${DEPENDENCY_PLUGIN}:go-offline`,
      },
    ],
  };
}

/** The rule that refuses an old Maven is often in a parent pom, so Maven itself is asked. */
function newerMaven(folder: Folder): Runtime {
  const refuses = `${MVN} --file ${shellWord(folder.fromRoot("pom.xml"))} validate 2>&1 | grep -q RequireMavenVersion`;
  const unpack = `-Dartifact=org.apache.maven:apache-maven:${NEWER_MAVEN}:tar.gz:bin -DoutputDirectory="$TMPDIR/maven"`;
  return {
    name: "Maven 3.9",
    check: `{ ${printsVersion(`${MVN} --quiet --version`, ["3.9", "4"])} || { command -v mvn && ! ${refuses}; }; }`,
    sources: [`${MVN} ${DEPENDENCY_PLUGIN}:unpack ${unpack} && mv "$TMPDIR"/maven/apache-maven-* "${RUNTIME_HOME}"`],
  };
}

/** The modules of the build, at any depth. One that only a profile lists cannot be built apart, so it counts too. */
async function modulesOf(folder: Folder): Promise<string[]> {
  const found = new Set(["."]);
  for (const module of found) {
    const pom = (await folder.text(posix.join(module, "pom.xml"))).replace(/<!--.*?(-->|$)/gs, "");
    for (const [, path = ""] of pom.matchAll(/<module>\s*([^<\s]+?)(?:\/pom\.xml|\/)?\s*<\/module>/g)) {
      if (folder.has(posix.join(module, path, "pom.xml"))) found.add(posix.join(module, path));
    }
  }
  return [...found].slice(1);
}

/** The oldest long-term JDK that can build the release that the project asks for. */
async function jdkFor(folder: Folder, root: Folder, pom: string): Promise<number> {
  const { properties } = (await folder.parse("pom.xml", "xml", pomSchema)).project;
  const expand = (value: string): string =>
    value.replace(/\$\{([^}]+)\}/g, (_, name: string) => String(properties[name]));
  const settings = [...pom.matchAll(/<(?:maven\.compiler\.)?(release|source|target|java\.version)>([^<]+)</g)];
  const releases = settings.flatMap(([, key, value = ""]) => {
    const release = releaseNumber(expand(value));
    // JDK 8 has no --release option.
    return release === undefined ? [] : [key === "release" ? Math.max(release, 9) : release];
  });
  const pin = releaseNumber(
    (await pinnedVersion([folder, root], [".java-version"], ["java"]))?.replace(/^[a-z-]+-/, "") ?? "",
  );
  const wanted = pin ?? (releases.length > 0 ? Math.max(...releases) : DEFAULT_JDK);
  return longTermJdk(wanted);
}
