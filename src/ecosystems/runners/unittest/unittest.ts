import { posix } from "node:path";
import type { Runner, RunnerCall } from "../runner.js";

export const unittest: Runner = {
  name: "unittest",
  narrowing: {
    takes: /\.py$/,
    manifest: null,
    program: /-m unittest$|(manage|django-admin)(\.py)? test$/,
    standalone: "python -m unittest",
    names: "modules",
    shortPathOptions: "k",
    choosing: /^(-[spt]|--(start-directory|pattern|top-level-directory))$/,
    choosingFlags: /^discover$/,
    select: (files) => files.map(({ path }) => path.replace(/\.py$/, "").replaceAll("/", ".")),
    searchRoot: (call) => ({ folder: discoveryRoot(call), variable: "PYTHONPATH" }),
  },
};

/** The folder that `unittest discover` puts on Python's path, from which it names the modules. */
function discoveryRoot({ words }: RunnerCall): string {
  const values = words.flatMap(({ value }) => (value ?? "").split(/(?<=^--[\w-]+)=/));
  const after = (word: RegExp): string | undefined =>
    values.find((value, at) => word.test(values[at - 1] ?? "") && !value.startsWith("-"));
  if (!values.includes("discover")) return ".";
  return posix.join(after(/^(-t|--top-level-directory)$/) ?? after(/^(-s|--start-directory|discover)$/) ?? ".", ".");
}
