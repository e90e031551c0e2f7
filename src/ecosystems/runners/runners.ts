import { ava } from "./ava/ava.js";
import { bun } from "./bun/bun.js";
import { cargo } from "./cargo/cargo.js";
import { ctest } from "./ctest/ctest.js";
import { go } from "./go/go.js";
import { gradle } from "./gradle/gradle.js";
import { jest } from "./jest/jest.js";
import { junit } from "./junit/junit.js";
import { maven } from "./maven/maven.js";
import { minitest } from "./minitest/minitest.js";
import { mocha } from "./mocha/mocha.js";
import { nextest } from "./nextest/nextest.js";
import { nodeTap } from "./node-tap/node-tap.js";
import { nodeTest } from "./node-test/node-test.js";
import { pytest } from "./pytest/pytest.js";
import { rspec } from "./rspec/rspec.js";
import type { Runner } from "./runner.js";
import { tap } from "./tap/tap.js";
import { typeCheckers } from "./type-checkers/type-checkers.js";
import { unittest } from "./unittest/unittest.js";
import { uvu } from "./uvu/uvu.js";
import { vitest } from "./vitest/vitest.js";

export const RUNNERS: Runner[] = [
  pytest,
  unittest,
  vitest,
  jest,
  mocha,
  nodeTest,
  ava,
  uvu,
  nodeTap,
  bun,
  go,
  cargo,
  nextest,
  maven,
  gradle,
  minitest,
  rspec,
  ctest,
  junit,
  tap,
  ...typeCheckers,
];

export function runnerNamed(name: string): Runner | undefined {
  return RUNNERS.find((runner) => runner.name === name);
}
