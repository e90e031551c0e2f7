import type { Runner } from "../runner.js";
import { readJUnit } from "./report.js";

export const junit: Runner = {
  name: "junit",
  isLastResort: true,
  read: ({ junitFiles, checkout }) =>
    junitFiles.flatMap(([path, xml]) => readJUnit(xml, path, "junit", checkout) ?? []),
};
