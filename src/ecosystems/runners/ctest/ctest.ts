import type { Runner } from "../runner.js";
import { readBuildErrors, readCTestLog } from "./report.js";

/** Which test a source ends up in is known only to the build, so it is not narrowed. */
export const ctest: Runner = {
  name: "ctest",
  programs: ["ctest", "cmake"],
  sourceEndings: ["c", "cc", "cpp", "cxx"],
  read({ reports, gathered, output, checkout }) {
    const builds = reports("cmake");
    const logs = [...reports("ctest"), ...builds];
    // `make test` starts CTest where no probe sees it, and then only the command's output is left.
    const read = (texts: string[]) =>
      texts.flatMap((text) => readCTestLog(text, gathered("ctest-names"), checkout) ?? []);
    const recorded = read(logs);
    const isOnlyRunner = recorded.length === 0 && reports("probe").length === 0;
    return [
      ...(isOnlyRunner ? read([output]) : recorded),
      ...builds.flatMap((text) => readBuildErrors(text, checkout) ?? []),
    ];
  },
};
