import type { FileKinds, TestFileRules } from "../knowledge.js";
import { changesPart, lines, type Parts } from "../text-parts.js";

export const files: FileKinds = {
  manifests: ["Gemfile", "*.gemspec"],
  settings: ["Rakefile"],
  lockfiles: ["Gemfile.lock"],
  caches: ["**/.rspec_status"],
  installed: ["**/vendor/bundle/**"],
};

const GOVERNING: Parts = [[/(^|\/)Rakefile$/, (text) => lines(text, /^(?!\s*#).*(test|spec|pattern)/i)]];

export const testFiles: TestFileRules = {
  names: /^(test_(?!helper).*|.*_(test|spec))\.rb$/,
  nameIsNotEnough: /(^|\/)(lib|app)\//,
  // A library may ship helpers for its users' tests, as in lib/rack/test.
  isSourceFolder: (path, _, atTop) => path.endsWith(".rb") && !atTop && /(^|\/)lib\//.test(path),
  always: /^(?!(.*\/)?(lib|app)\/)(.*\/)?spec\/.*\.rb$/,
  settings: /(^|\/)(\.rspec|(spec|rails|test)_helper\.rb)$/,
  changesSettings: (path, before, after) => changesPart(GOVERNING, path, before, after),
};
