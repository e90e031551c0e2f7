import { stripVTControlCharacters } from "node:util";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings } from "../findings.js";

/** javac's, with the line that it quotes and its details, then Kotlin's. */
const COMPILE_ERROR =
  /^(\/.+?\.java):\d+: error: .*(?:\n.*(?=\n\s*\^$))?(?:\n[ \t].*)*|^e: (?:file:\/\/)?(\/.+?\.kt):.*/gm;
const JVM_DIED =
  /Process 'Gradle Test Executor \d+' finished with non-zero|Could not complete execution for Gradle Test Executor|Test process encountered an unexpected problem/;

/** What Gradle's JUnit files cannot say: that sources did not compile, or that a test took the JVM down with it. */
export function readGradleLog(text: string, checkout: WorkTreePaths): Findings {
  const log = stripVTControlCharacters(text);
  const errors = [...log.matchAll(COMPILE_ERROR)].map(([message, java, kotlin]) => ({
    unit: null,
    name: [],
    file: pathInCheckout(checkout, java ?? kotlin ?? ""),
    message,
  }));
  return { runner: "gradle", cases: [], errors, cutShort: JVM_DIED.test(log) };
}
