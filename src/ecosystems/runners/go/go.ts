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
    staysInPackage: (paths) => !paths.some((path) => posix.basename(path) === "go.work"),
  },
};
