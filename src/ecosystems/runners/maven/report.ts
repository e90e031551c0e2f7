import { stripVTControlCharacters } from "node:util";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings } from "../findings.js";

const COMPILE_ERROR = /^\[ERROR\] (\/.+?\.\w+):\[\d+,\d+\].*(?:\n(?:\[ERROR\] )? +\S.*)*/gm;
const CRASHED_CLASS = /^\[ERROR\] Crashed tests:\n\[ERROR\] ([\w.]+)/gm;

/** What Surefire's own files cannot say: that sources did not compile, or that a class took the JVM down with it. */
export function readMavenLog(text: string, checkout: WorkTreePaths): Findings {
  const log = stripVTControlCharacters(text);
  const uncompiled = [...log.matchAll(COMPILE_ERROR)].map(([message, path = ""]) => ({
    file: pathInCheckout(checkout, path),
    message: message.replaceAll("[ERROR] ", ""),
  }));
  const crashed = [...log.matchAll(CRASHED_CLASS)].map(([, name = ""]) => ({
    file: checkout.sources.find((source) => source.includes(`/${name.replaceAll(".", "/")}.`)) ?? null,
    message: `The JVM exited or crashed while it ran ${name}.`,
  }));
  const errors = [...uncompiled, ...crashed].map((error) => ({ ...error, unit: null, name: [] }));
  return {
    runner: "maven",
    cases: [],
    errors,
    cutShort: crashed.length > 0 || /^\[ERROR\] .*The forked VM terminated/m.test(log),
  };
}
