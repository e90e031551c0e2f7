import { asPaths, type Runner } from "../runner.js";

export const rspec: Runner = {
  name: "rspec",
  narrowing: {
    takes: /_spec\.rb$/,
    manifest: "Gemfile",
    program: /(^|[ /])rspec$/,
    standalone: "bundle exec rspec",
    names: "paths",
    shortPathOptions: "IrOoPeEtf",
    select: asPaths,
  },
};
