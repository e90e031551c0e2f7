import { expect, test } from "vitest";
import { knownKind, publishes } from "../../../src/environment/ci/kinds.js";
import { unwrapped } from "../../../src/environment/ci/wrappers.js";

function read(line: string) {
  const { words } = unwrapped({ words: line.split(" ").map((value) => ({ value, text: value })), env: {} });
  const plain = words.map(({ value }) => value).join(" ");
  return `${publishes(plain) ? "publish" : knownKind(plain)}: ${plain}`;
}

test.for([
  ["npx c8 -r lcov node_modules/.bin/vitest --coverage --shard 1/2 unit", "test: vitest unit"],
  ["npm install react@next", "variant: npm install react@next"],
  ["uv run --extra db -m pytest --cov shop -x", "test: python -m pytest -x"],
  [".venv/bin/python3.12 -m pip install pytest --cov-less", "install: pip install pytest --cov-less"],
  ["python manage.py test --testrunner xmlrunner.extra.djangotestrunner.XMLTestRunner", "test: python manage.py test"],
  ["python -b -X dev -m coverage run -m pytest", "test: python -m pytest"],
  ["python -W error -m pytest", "test: python -W error -m pytest"],
  ["cp setup.py dist", "prepare: cp setup.py dist"],
  ["richgo test ./...", "test: go test ./..."],
  ["cargo +stable test --no-run", "build: cargo +stable test --no-run"],
  ["./mvnw -B verify", "test: ./mvnw -B verify"],
  ["./gradlew check publishToSonatype", "publish: ./gradlew check publishToSonatype"],
  ["bundle exec rake", "test: bundle exec rake"],
  ["clang-18 -o unit unit.c", "build: clang-18 -o unit unit.c"],
  ["clang-format-18 -i src/list.c", "check: clang-format-18 -i src/list.c"],
  ["clang-tidy src/list.c", "check: clang-tidy src/list.c"],
  ["sudo apt-get -y install cmake", "system: apt-get -y install cmake"],
  ["dotnet test", "test: dotnet test"],
  ["./scripts/other", "null: ./scripts/other"],
])("%s", ([line, expected]) => {
  expect(read(line)).toBe(expected);
});
