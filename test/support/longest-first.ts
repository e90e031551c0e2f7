import { BaseSequencer, type TestSpecification } from "vitest/node";

/** A short file that takes ten minutes. Left to its size, it would start last and run on alone. */
const LONGEST = "test/jobs/tune/whole.test.ts";

export default class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLongest = ({ moduleId }: TestSpecification) => Number(moduleId.endsWith(LONGEST));
    return (await super.sort(files)).toSorted((a, b) => isLongest(b) - isLongest(a));
  }
}
