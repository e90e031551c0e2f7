import { fromEach } from "./ecosystems.js";
import { hasTestName, isTestFile } from "./test-files.js";

export interface Failure {
  message: string;
  file: string | null;
  /** True for a file that did not load or compile, false for a failed case. */
  atLoad: boolean;
}

const WORDINGS = fromEach(({ failures }) => failures);
const MISSING_TOOL =
  /fixture '\w+' not found|: command not found|sh: \d+: \S+ not found|spawn(Sync)? \S+ ENOENT|executable file not found|Cannot run program|npm (error|ERR!) (code EAI_AGAIN|could not determine executable)/;
const TYPE_DIAGNOSTIC =
  /\bTS(?!1[01]\d\d|230[457]|255[12]|2724)\d{4,5}\b|TypeCheckError|\.pyi?:\d+(:\d+)?(:| -) error: /;
const TYPE_CHECKER_TYPO =
  /\[(syntax|name-defined|import-not-found)\]|Module \S+ has no attribute|report(UndefinedVariable|MissingImports)/;
const TIME_OUT =
  /^.{0,40}(timed out (in|after) \d|Exceeded timeout of|Timeout of \d+ms exceeded|Timeout \(?>|TestTimedOutException|Async callback was not invoked|Promise resolution is still pending)/im;
const UNFINISHED = /^(The )?test did not finish/;
const ASSERTION =
  /^(?:E +|[ \t]*)(?:[\w.]*(?:Assertion\w*|ComparisonFailure|MultipleFailuresError)\b|assert\b|Failed: (?!Timeout)|(?:Error: )?expect[.(]|Error: Snapshot )/m;
const ERROR_TYPE =
  /^(?:E +|[ \t]*)(?:[\w$]+\.)*(\w*(?:Error|Exception|Warning|Exit)|StopIteration|DoesNotExist)\b(?: \[\w+\])?(?:: *(.*)|$)/gm;

export const HANG =
  "The test runs out of time. That shows the issue only if the code under test never ends, and not if the test waits for something else.";
const SYNTAX_ERROR = /^(?:E +|[ \t]*)(?:Syntax|Indentation)Error\b/m;
const UNIMPORTED = /NameError: (?:global )?name '(\w+)'|ReferenceError: ([\w$]+) is not defined/;

const lacksModule = (message: string): boolean => WORDINGS.some(({ missingModule }) => missingModule?.test(message));

/** Whether a test that is in doubt broke down by itself, before it reached the code under test. The trace tells. */
export function neverRan(failure: Failure): boolean {
  const { message, atLoad } = failure;
  if (raisedInSource(failure)) return false;
  return (
    atLoad || lacksModule(message) || [MISSING_TOOL, UNIMPORTED, SYNTAX_ERROR].some((pattern) => pattern.test(message))
  );
}

/**
 * Null when a reproduction's failure is plainly one that the issue could cause; else a doubt, in one sentence for the
 * model. The issue is searched only for names and messages from the failure, so its language does not matter.
 */
export function unrelatedReason(failure: Failure, issueText: string): string | null {
  const { message, atLoad } = failure;
  if (TYPE_DIAGNOSTIC.test(message) && !TYPE_CHECKER_TYPO.test(message)) return null;
  // An assertion's text may quote any other error, so only what the message leads with is looked at.
  if (!atLoad && ASSERTION.test(headline(message))) return null;

  const tool = MISSING_TOOL.exec(message)?.[0];
  if (tool && !issueText.includes(tool)) return `The test needs a fixture or tool that is not here (${tool}).`;
  if (!atLoad && TIME_OUT.test(message)) return HANG;
  if (!atLoad && UNFINISHED.test(message))
    return "The test did not finish. That shows the issue only if the code under test hangs or ends the process.";

  const inSource = raisedInSource(failure);
  const missing = missingNames(message);
  const unknown = missing.find((name) => !mentions(issueText, name));
  if (unknown && (atLoad || lacksModule(message) || !inSource)) {
    return `The test fails because \`${unknown}\` is missing, which the issue never mentions; check its spelling and imports.`;
  }
  const unimported = UNIMPORTED.exec(message)?.findLast(Boolean);
  if (unimported && !inSource) return `The test uses \`${unimported}\` without importing it by name.`;
  if (missing.length > 0) return null;

  const errors = [...message.matchAll(ERROR_TYPE)];
  const isQuoted = errors.some(([, , text = ""]) => text.length >= 12 && issueText.includes(text.trim()));
  const isNamed = errors.some(([, type = ""]) => !/^(Error|Exception)$/.test(type) && mentions(issueText, type));
  if (atLoad) {
    // An issue that names SyntaxError does not excuse one in the test itself.
    if (isQuoted || (isNamed && inSource)) return null;
    return `${failure.file ?? "The test"} does not load or compile (${summary(message)}), so none of its cases ran.`;
  }
  if (TYPE_CHECKER_TYPO.test(message) || /\bTS\d{4}\b/.test(message)) {
    return `The type checker stops at a mistake in the test (${summary(message)}).`;
  }
  // Some languages, and TAP, fail a test with free text, as does a test that throws a plain error on purpose.
  const isDeliberate = errors.every(([, type]) => type === "Error") && !/\bE[A-Z]{4,}\b/.test(headline(message));
  const isFreeText = WORDINGS.some(({ freeText }) => freeText?.test(failure.file ?? ""));
  if (inSource || isQuoted || isNamed || isDeliberate || isFreeText) return null;
  return `The test's own code raises an error that the issue does not name (${summary(message)}); assert on the wrong behaviour instead.`;
}

/** The line that states the error: a Python traceback's last error, or else the first line. */
function headline(message: string): string {
  const stated = message.startsWith("Traceback") ? message.split(/^ {2}File .*\n(?: {4}.*\n)*/m).at(-1) : message;
  return stated?.trim().split("\n")[0] ?? "";
}

function summary(message: string): string {
  const stated = [...message.matchAll(ERROR_TYPE)].at(-1)?.[0] ?? /^.*(error|\.go:\d+).*/im.exec(message)?.[0];
  return (stated ?? headline(message)).replace(/^E +/, "").trim().slice(0, 200);
}

function missingNames(message: string): string[] {
  // pytest prints the test's source, whose strings are no errors.
  const stated = /^E {3}/m.test(message) ? (message.match(/^E {3}.*/gm) ?? []).join("\n") : message;
  return WORDINGS.flatMap(({ missingName }) => missingName).flatMap((pattern) =>
    [...stated.matchAll(pattern)].flatMap((match) => match.findLast(Boolean) ?? []),
  );
}

/** A module counts as mentioned when its last part is. */
function mentions(issueText: string, name: string): boolean {
  const last =
    name
      .replace(/(\/index)?\.[cm]?[jt]sx?$/, "")
      .split(/[./:]/)
      .at(-1) ?? name;
  const pattern = last.replace(/[^\w-]/g, "\\$&").replace(/[_-]/g, "[_-]");
  return new RegExp(`(?<!\\w)${pattern}(?!\\w)`).test(issueText);
}

/** Whether the trace passes through the repository's own code, outside its tests. Its paths are relative. */
function raisedInSource({ message, file }: Failure): boolean {
  for (const wording of WORDINGS) {
    const passes = wording.passesThroughSource?.(message, file ?? "") ?? null;
    if (passes !== null) return passes;
  }
  const frames = WORDINGS.flatMap(({ frame }) => (frame ? [...message.matchAll(frame)] : []));
  return frames.some((frame) => {
    const path = frame.findLast(Boolean) ?? "";
    const isOutside = /^([/~$<]|\w+:|\.\.\/.*\/lib\/python)|node_modules|site-packages/.test(path);
    // A folder called `test` that lies deep among the sources may hold a source.
    const isTest = isTestFile(path) && (hasTestName(path) || !/^.+\/.+\/tests?\//.test(path));
    return !isOutside && !isTest && !`/${file}`.endsWith(`/${path}`);
  });
}
