import { posix } from "node:path";
import { readJUnit } from "../junit/report.js";
import { type Runner, unique } from "../runner.js";
import { readGradleLog } from "./report.js";

export const gradle: Runner = {
  name: "gradle",
  programs: ["gradle", "gradlew"],
  sourceEndings: ["java", "kt", "scala", "groovy"],
  read({ reports, junitFiles, checkout }) {
    const logs = reports("gradle").map((text) => readGradleLog(text, checkout));
    const own = junitFiles.filter(([path]) => logs.length > 0 && /\/TEST-[^/]*$/.test(path));
    return [...logs, ...own.flatMap(([path, xml]) => readJUnit(xml, path, "gradle", checkout) ?? [])];
  },
  narrowing: {
    takes: /\.(java|kt|scala|groovy)$/,
    manifest: null,
    // `--tests` belongs to the task before it, so that must be one that runs tests.
    program: /(^|[ /])gradlew?( \S+)* (\S*:)?test$/,
    standalone: "gradle --offline test",
    names: "nothing",
    choosing: /^--tests$/,
    // The star takes in nested classes.
    select: (files) =>
      unique(files.map(({ path }) => posix.parse(path).name)).flatMap((name) => ["--tests", `${name}*`]),
  },
};
