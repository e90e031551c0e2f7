import { NOTHING_TO_RUN, type ProjectPlan } from "./ecosystem.js";
import type { Folder } from "./folder.js";

/** Of languages whose set-up is not detected. */
export const OTHER_MANIFESTS = [
  "{Gemfile,build.gradle,build.gradle.kts,build.sbt,composer.json,mix.exs,Package.swift,*.sln}",
];
export const OTHER_SOURCES = ["**/*.{c,cc,cpp,cs,rb,php,swift,ex,hs,lua,pl,sh,zig}"];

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
  const interpreter = (await root.text(script)).match(/^#! *([\w/. -]+)$/m)?.[1] ?? "bash";
  return `${interpreter} ${script}`;
}

export const GENERAL_PLAN: ProjectPlan = { ...NOTHING_TO_RUN, image: "buildpack-deps:bookworm" };
