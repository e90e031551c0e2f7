import { shellWord } from "../../core/shell.js";
import { type CiJob, callsOfKind, lineOf, optionValues, valuesOf } from "../ci-job.js";
import type { Folder } from "../folder.js";

/** The widest choice of features among CI's runs of `cargo test` on the whole project, after a space. */
export function featuresIn(job: CiJob | undefined, folder: Folder): string {
  const runs = callsOfKind(job, "test")
    .filter((call) => call.folder === folder.path && /^cargo( \+stable)? (test|nextest run)\b/.test(lineOf(call)))
    .map(valuesOf)
    .filter((words) => !words.some((word) => /^(-p|--package|--manifest-path|--target|--skip)(=|$)|\$\?/.test(word)));
  if (runs.some((words) => words.includes("--all-features"))) return " --all-features";
  const [widest = []] = runs
    .map((words) => optionValues(words, "--features", "-F").flatMap((list) => list.split(/[ ,]+/).filter(Boolean)))
    .sort((a, b) => b.length - a.length);
  return widest.length > 0 ? ` --features ${shellWord(widest.join(","))}` : "";
}
