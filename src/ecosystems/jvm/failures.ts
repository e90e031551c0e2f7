import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /symbol: +(?:method|class|variable|static) (\w+)/g,
    /(?:method|constructor) (\w+) in \w+ \S+ cannot be applied|no suitable \w+ found for (\w+)/g,
    /package ([\w.]+) does not exist/g,
  ],
  passesThroughSource,
};

const LIBRARY = /^(java|jdk|sun|junit|org\.(junit|gradle|apache\.maven))\./;

/** A JVM's trace names methods. Those of the test's own top packages are taken for the repository's. */
function passesThroughSource(trace: string, testFile: string): boolean | null {
  const methods = [...trace.matchAll(/^[ \t]*at (?:app\/\/)?([\w.$]+)\(\w+\.\w+:\d+\)/gm)].map(
    ([, method = ""]) => method,
  );
  if (methods.length === 0) return null;
  const ownPackage = /\/(?:java|kotlin)\/((?:\w+\/){0,2})/.exec(testFile)?.[1]?.replaceAll("/", ".") ?? "";
  return methods.some((name) => name.startsWith(ownPackage) && !LIBRARY.test(name) && !/(Tests?|IT)[.$]/.test(name));
}
