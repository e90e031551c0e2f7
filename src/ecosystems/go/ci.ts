import { shellWord } from "../../core/shell.js";
import { type CiJob, callsOfKind, lineOf, optionValues, valuesOf } from "../ci-job.js";

/**
 * The options of CI's `go test` that decide which tests run, each after a space. Its packages are not taken, since
 * `./...` holds them all, and neither are coverage and the race detector, which make every run several times slower.
 */
export function testOptionsIn(job: CiJob | undefined): string {
  const call = callsOfKind(job, "test").find((each) => /^(go test|gotestsum)\b/.test(lineOf(each)));
  const words = call ? valuesOf(call).map((word) => word.replace(/^--/, "-")) : [];
  const valued = ["-tags", "-ldflags", "-skip", "-timeout", "-p"].flatMap((name) =>
    optionValues(words, name)
      .filter((value) => value !== "" && !value.includes("$?") && (name !== "-p" || /^\d+$/.test(value)))
      .map((value) => ` ${name}=${shellWord(value)}`),
  );
  return [...valued, ...(words.includes("-short") ? [" -short"] : [])].join("");
}
