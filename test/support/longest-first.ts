import { BaseSequencer, type TestSpecification } from "vitest/node";
import { unitTests } from "./unit-tests.js";

/** Whole runs start first and unit tests last, so that no long file is left to run alone at the end. */
export default class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const units = unitTests();
    const rank = ({ moduleId }: TestSpecification) =>
      moduleId.includes("/test/e2e/") ? 0 : units.some((path) => moduleId.endsWith(path)) ? 2 : 1;
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}
