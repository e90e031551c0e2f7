import type { FileKinds, TestFileRules } from "../knowledge.js";
import { blocks, changesPart, type Parts } from "../text-parts.js";

export const files: FileKinds = {
  manifests: ["go.mod"],
  settings: ["go.sum", "go.work*"],
  // go.sum only lists checksums, and belongs to any patch that adds a requirement.
  lockfiles: [],
};

const GOVERNING: Parts = [[/_test\.go$/, (text) => blocks(text, /^func TestMain\(/gm)]];

export const testFiles: TestFileRules = {
  names: /_test\.go$/,
  // A folder called `testing` or `spec` is a package like any other.
  isSourceFolder: (path, folder) => path.endsWith(".go") && folder !== "test",
  changesSettings: (path, before, after) => changesPart(GOVERNING, path, before, after),
};
