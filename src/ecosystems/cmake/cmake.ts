import { posix } from "node:path";
import { shellWord } from "../../core/shell.js";
import { type CiJob, callsOfKind, optionValues, valuesOf } from "../ci-job.js";
import { type Ecosystem, NOTHING_TO_RUN, type ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import { changesPart, type Parts } from "../text-parts.js";
import { failures } from "./failures.js";

const TOOLS = "$HOME/.cmake-tools";
const LISTS = ["**/CMakeLists.txt", "**/*.cmake"];
const ENABLES_TESTS = /^[ \t]*(enable_testing\s*\(|include\s*\(\s*CTest\b)/im;
/** The options that turn a project's ordinary tests on, such as SHOP_BUILD_TESTS, and not its fuzzing or install tests. */
const TEST_OPTION = /^([^_]+_)?((BUILD|ENABLE|WITH)_([^_]+_)?)?(UNIT_?)?TEST(S|ING)?$/i;
const SPECIAL_TESTS =
  /fuzz|cuda|gpu|perf|bench|long|slow|network|install|integration|^(no|disable|skip)_|_(no|disable|skip)_/i;
/** Options that need a tool, or make the build stricter or slower, and add no test. */
const INSTRUMENTS = /valgrind|memcheck|saniti|(^|_)(a|m|t|l|ub)san|cov|stack|werror|warn|pedantic|tidy|lint|lto|doc/i;
const GOVERNING: Parts = [
  [
    /(^|\/)CMakeLists\.txt$|\.cmake$/,
    (text) =>
      text.match(
        /^[ \t]*(add_test|set_tests_properties|set_property\s*\(\s*TEST|enable_testing|\w+_discover_tests)\b[^)]*/gim,
      ),
  ],
];

/** C and C++, built with CMake. */
export const cmake: Ecosystem = {
  name: "CMake",
  markers: ["CMakeLists.txt"],
  sources: ["**/*.{c,cc,cpp,cxx,h,hh,hpp}"],
  looseTests: [],
  programs: ["cmake", "ctest", "cc", "c++", "gcc", "g++"],
  // Other languages' packages use CMake for their extensions.
  needsTests: true,
  hasTests: async (folder) => ENABLES_TESTS.test(await listsOf(folder)),
  // Each folder of a project has its own CMakeLists.txt.
  standsAlone: async () => false,
  keepsTestCommand: true,
  plan,
  files: {
    manifests: [],
    settings: ["CMakeLists.txt", "CMakePresets.json", "*.cmake"],
    lockfiles: [],
    byproducts: ["**/{CMakeFiles,Testing/Temporary}/**", "**/{CMakeCache.txt,cmake_install.cmake,CTestTestfile.cmake}"],
  },
  testFiles: {
    names: /^(test_.*|.*[_-](unit)?tests?|tests)\.(c|cc|cpp|cxx)$/,
    settings: /(^|\/)CTestCustom\.cmake(\.in)?$/,
    changesSettings: (path, before, after) => changesPart(GOVERNING, path, before, after),
  },
  failures,
  packaging: { registries: [], formats: [] },
  ci: {
    commands: [
      ["ignored", /^(lcov|genhtml|gcovr?)( |$)/],
      ["check", /^clang-(format|tidy)(-\d+)?( |$)/],
      ["build", /^(cmake|meson (setup|compile)|ninja|autoreconf|\.\/configure|\.\/autogen\.sh)( |$)/],
      ["build", /^(cc|gcc|g\+\+|clang\S*|c\+\+|ar)( |$)/],
      ["test", /^ctest( |$)|^meson test\b/],
    ],
    ownVariables: /^(CC|CXX)$/,
  },
  toolchain: {},
  grammars: [{ name: "cpp", endings: [".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"], isUnreliable: true }],
};

async function listsOf(folder: Folder): Promise<string> {
  const shallowFirst = folder.matching(LISTS).sort((a, b) => a.split("/").length - b.split("/").length);
  return (await folder.sample(shallowFirst)).join("\n");
}

/** The options that the job's calls of `cmake` turn on. */
function turnedOnIn(job: CiJob | undefined): string[] {
  return callsOfKind(job, "build")
    .map(valuesOf)
    .flatMap((words) => (words[0] === "cmake" ? optionValues(words, "-D") : []))
    .flatMap((setting) => /^(\w+)(?::BOOL)?=(?:ON|TRUE|YES|1)$/i.exec(setting)?.[1] ?? []);
}

async function plan(folder: Folder, _root: Folder, job?: CiJob): Promise<ProjectPlan> {
  const fromCi = turnedOnIn(job).filter((name) => !INSTRUMENTS.test(name));
  const options = [...(await folder.text("CMakeLists.txt")).matchAll(/^[ \t]*\w*option\s*\(\s*(\w+)/gim)]
    .map(([, name = ""]) => name)
    .filter((name) => (TEST_OPTION.test(name) || fromCi.includes(name)) && !SPECIAL_TESTS.test(name));
  // Outside the work tree, so that nothing built can join a patch.
  const output = `"$HOME"/${shellWord(posix.join(".cmake-build", folder.path === "." ? "root" : `in/${folder.path}`))}`;
  const configure = [`cmake -S . -B ${output}`, ...new Set(options.map((name) => `-D${name}=ON`))].join(" ");
  const build = `cmake --build ${output} --parallel "$(nproc)"`;
  return {
    ...NOTHING_TO_RUN,
    // It has the compilers, and pip for CMake's own package.
    image: "python:3.12",
    setup: [
      `command -v cmake || { python3 -m venv "${TOOLS}" && "${TOOLS}/bin/pip" install -q 'cmake<4'; }`,
      // This fetches what the project declares with FetchContent, and keeps later runs from looking for updates.
      `${configure} -DFETCHCONTENT_UPDATES_DISCONNECTED=ON`,
    ],
    manifests: folder.matching(LISTS),
    refresh: [`${configure} && ${build} || true`],
    // Configuring again finds a new test file, where the project lists its tests by a pattern.
    test: ENABLES_TESTS.test(await listsOf(folder))
      ? `${configure} > /dev/null && ${build} && ctest --test-dir ${output} --output-on-failure`
      : null,
    env: { PATH: `$PATH:${TOOLS}/bin` },
  };
}
