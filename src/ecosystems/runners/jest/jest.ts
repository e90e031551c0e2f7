import { asPaths, type Runner, SCRIPT } from "../runner.js";

export const jest: Runner = {
  name: "jest",
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])(jest(\.js)?|(react-scripts|craco) test)$/,
    standalone: "npx --no-install jest",
    names: "patterns",
    shortPathOptions: "ct",
    choosing: /^--(testPathPatterns?|test-path-patterns?)$/,
    choosingFlags: /^--runTestsByPath$/,
    coverageFlags: /^--(coverage|collectCoverage)(=true)?$/,
    select: (files) => ["--runTestsByPath", ...asPaths(files)],
    takingLists:
      /^--(?!testPathPatterns)\w*(patterns|projects|roots|paths|files|directories|reporters|match|regex|from)(=|$)/i,
  },
};
