import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { chainsOnTests } from "../../../src/ecosystems/runners/invocation.js";

const syntax = treeSitterSyntax(GRAMMARS);

test.for([
  ["jest a && jest b", true],
  ["./own-tests && jest", true],
  ["cd unit && jest && cd ../other && jest", true],
  ["set -o pipefail; jest a | tee log && jest b", true],
  ["echo start; bash -c 'jest a && jest b'", true],
  ["(jest a || exit 1) && jest b", true],
  ["jest a; test $? = 0 && jest b", true],
  ["export CI=1 && jest", false],
  ["jest a; jest b", false],
  ["cd unit >/dev/null && export A=b && jest", false],
  ["TZ=UTC date && TZ=UTC jest a || failed=1; date && jest b", false],
] as const)("whether a failing test stops `%s`: %s", async ([command, expected]) => {
  expect(await chainsOnTests(command, syntax)).toBe(expected);
});
