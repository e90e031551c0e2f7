import { posix } from "node:path";
import { type Runner, unique } from "../runner.js";
import { readGoReport } from "./report.js";

export const go: Runner = {
  name: "go",
  programs: ["go"],
  read: ({ reports, gathered, checkout }) =>
    reports("go").map((text) => readGoReport(text, gathered("go-names"), checkout)),
  narrowing: {
    takes: /\.go$/,
    manifest: "go.mod",
    program: /(^|[ /])go test$/,
    standalone: "go test",
    names: "packages",
    shortPathOptions: "o",
    select: (files) => unique(files.map(({ path }) => `./${posix.dirname(path)}`)),
    selectCases(texts, { words }) {
      const names = texts.flatMap((text) => text.match(/(?<=^func )(Test|Example|Fuzz)[\p{L}\d_]*/gmu) ?? []);
      // A second `-run` would replace the suite's own.
      const choosesAlready = words.some(({ value }) => /^--?(test\.)?run(=|$)/.test(value ?? ""));
      return names.length === 0 || choosesAlready ? [] : ["-run", `^(${unique(names).join("|")})$`];
    },
    staysInPackage: (paths) => !paths.some((path) => posix.basename(path) === "go.work"),
  },
};
