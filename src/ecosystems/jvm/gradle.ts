import { posix } from "node:path";
import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import { pinnedVersion } from "../pinned-version.js";
import { JVM, longTermJdk, releaseNumber } from "./jvm.js";

const SETTINGS = "settings.gradle{,.kts}";
const SCRIPTS = [
  "**/*.gradle{,.kts}",
  "**/gradle.properties",
  "gradle/**",
  "**/gradle.lockfile",
  "{buildSrc,build-logic}/**",
];
const WANTED_JDK = /(?:JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_(?:1_)?)(\d+)/g;

export const gradle: Ecosystem = {
  ...JVM,
  name: "Gradle",
  markers: ["build.gradle{,.kts}", SETTINGS],
  programs: ["gradle", "gradlew", "java", "javac"],
  // Such as the Android folder of a React Native package.
  needsTests: true,
  // A project that has both builds is Maven's.
  hasTests: async (folder) =>
    !folder.has("pom.xml") && folder.hasAny("**/{test,tests,*Test}/**/*.{java,kt,scala,groovy}"),
  // A build takes in the folders below it, unless one has settings of its own. Its own plug-ins are part of it.
  standsAlone: async (folder) =>
    folder.hasAny(SETTINGS) && !/^(buildSrc|build-logic)$/.test(posix.basename(folder.path)),
  plan,
};

async function plan(folder: Folder, root: Folder): Promise<ProjectPlan> {
  const hasWrapper = folder.has("gradlew") && folder.has("gradle/wrapper/gradle-wrapper.jar");
  // A daemon would outlive its sandbox's command, and keep the first command's variables.
  const program = `${hasWrapper ? "./gradlew" : "gradle"} --no-daemon`;
  return {
    ...NOTHING_TO_RUN,
    image: `gradle:jdk${await jdkFor(folder, root)}`,
    // What tests need only at run time is fetched when a test task starts. This one finds no test, which fails it.
    setup: [`${program} testClasses`, `${program} --continue test --tests NoSuchTest > /dev/null 2>&1 || true`],
    manifests: folder.matching(SCRIPTS),
    // Gradle goes by the contents of files, so this replaces whatever another commit built.
    refresh: [`${program} --offline testClasses || true`],
    test: `${program} --offline --continue test`,
    env: { GRADLE_USER_HOME: "$HOME/.gradle" },
  };
}

/** One that the build's toolchain asks for, and that its release of Gradle runs on. */
async function jdkFor(folder: Folder, root: Folder): Promise<number> {
  const pin = (await pinnedVersion([folder, root], [".java-version"], ["java"]))?.replace(/^[a-z-]+-/, "");
  const scripts = (await folder.sample(folder.matching(["**/*.gradle{,.kts}"]))).join("\n");
  const wanted = [...scripts.matchAll(WANTED_JDK)].map(([, release]) => Number(release));
  const [, major = "9", minor = "0"] =
    /gradle-(\d+)\.(\d+)/.exec(await folder.text("gradle/wrapper/gradle-wrapper.properties")) ?? [];
  const runsOn = Number(major) < 5 ? 8 : Number(major) * 100 + Number(minor) < 703 ? 11 : 17;
  return longTermJdk(releaseNumber(pin ?? "") ?? Math.max(runsOn, ...wanted));
}
