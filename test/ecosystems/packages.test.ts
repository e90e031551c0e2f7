import { expect, test } from "vitest";
import { pathLinesFor } from "../../src/ecosystems/packages.js";

test.each([
  ["tap", true],
  ["node build.js && TZ=UTC nyc tape test", true],
  ["npx tap test/a.js", false],
  ["npm run jest", false],
  ["pytest -k tap", false],
])("a reader who runs `%s` needs the project's programs on PATH: %s", (command, needsPath) => {
  expect(pathLinesFor(["true", command])).toEqual(needsPath ? ['export PATH="./node_modules/.bin:$PATH"'] : []);
});
