import { posix } from "node:path";
import { readJUnit } from "../junit/report.js";
import { type Runner, unique } from "../runner.js";
import { readMavenLog } from "./report.js";

const SUREFIRE_FILE = /\/(surefire|failsafe)-reports\/TEST-[^/]*$/;

export const maven: Runner = {
  name: "maven",
  programs: ["mvn", "mvnw"],
  sourceEndings: ["java", "kt", "scala", "groovy"],
  read({ reports, junitFiles, checkout }) {
    const logs = reports("maven").map((text) => readMavenLog(text, checkout));
    const own = junitFiles.filter(([path]) => logs.length > 0 && SUREFIRE_FILE.test(path));
    return [...logs, ...own.flatMap(([path, xml]) => readJUnit(xml, path, "maven", checkout) ?? [])];
  },
  narrowing: {
    takes: /\.(java|kt|scala|groovy)$/,
    manifest: null,
    program: /(^|[ /])mvnw?$/,
    standalone: "mvn -o test",
    names: "nothing",
    choosingFlags: /^-Dtest=/,
    select: (files) => [
      `-Dtest=${unique(files.map(({ path }) => posix.parse(path).name)).join(",")}`,
      "-Dsurefire.failIfNoSpecifiedTests=false",
      "-DfailIfNoTests=false",
    ],
    alsoBuilds: true,
  },
};
