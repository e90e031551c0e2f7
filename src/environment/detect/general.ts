import { NOTHING_TO_RUN, type ProjectKind } from "../../ecosystems/ecosystem.js";
import type { Folder } from "../../ecosystems/folder.js";

const EXTENSIONS = "c,cc,cpp,cs,rb,php,swift,ex,exs,hs,lua,pl,zig,dart";
const WITH_JVM = `{${EXTENSIONS},java,kt,scala}`;
export const OTHER_SOURCES = [`**/*.{${EXTENSIONS},sh}`];

export const OTHER_TESTS = [
  `**/{test,tests,Tests,spec}/**/*.${WITH_JVM}`,
  `**/{test_*,*_test,*Test,*Tests}.${WITH_JVM}`,
];

export const GENERAL_IMAGE = "buildpack-deps:bookworm";

/** Every language whose set-up is not detected, and tests that no detected project runs. */
export const other: ProjectKind = {
  name: "other",
  markers: [
    "{Gemfile,composer.json,mix.exs,Package.swift,*.sln,pubspec.yaml}",
    "{build.gradle,build.gradle.kts,build.sbt,CMakeLists.txt,meson.build}",
  ],
  sources: [`**/*.${WITH_JVM}`],
  looseTests: [],
  programs: [],
  needsTests: true,
  hasTests: async (folder) => folder.hasAny(...OTHER_TESTS),
  standsAlone: async () => false,
  plan: async (folder) => ({ ...NOTHING_TO_RUN, image: GENERAL_IMAGE, test: await generalTest(folder) }),
};

const TEST_SCRIPTS = [
  "{,script/,scripts/,bin/,test/,tests/}{test,run-tests,run_tests,runtests}.sh",
  "{script,scripts}/test",
];

/** `make test` or a test script, for a repository whose language gives no better command. */
export async function generalTest(root: Folder): Promise<string | null> {
  const makefiles = (await root.sample(["GNUmakefile", "makefile", "Makefile"])).join("\n");
  const target = ["test", "tests", "check"].find((name) => new RegExp(`^${name} *:(?!=)`, "m").test(makefiles));
  if (target) return `make ${target}`;
  const [script] = root.matching(TEST_SCRIPTS);
  if (!script) return null;
  const interpreter = (await root.text(script)).match(/^#! *([\w/.-][\w/. -]*)$/m)?.[1] ?? "bash";
  return `${interpreter} ${script}`;
}
