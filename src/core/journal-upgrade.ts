import { JOURNAL_VERSION, type JournalEvent } from "./journal.js";
import { leftOutAs } from "./left-out.js";
import type { CaseResult, Measurements, NamedSuiteResult, SuiteResult } from "./measurements.js";
import type { Verdict } from "./verdict.js";

type CaseV1 = Omit<CaseResult, "file">;

interface NamedSuiteV1 extends Pick<NamedSuiteResult, "kind" | "command" | "counts" | "flaky" | "retired"> {
  scope: { ran: number; total: number } | null;
  regressions: CaseV1[];
  badExit: string | null;
}

type SuiteV1 =
  | NamedSuiteV1
  | { kind: "exit-status"; command: string; before: boolean; after: boolean; output: string }
  | { kind: "missing"; reason: string; output: string };

interface MeasurementsV1
  extends Pick<Measurements, "checks" | "testChanges" | "needChangedTests" | "altered" | "failedSetup"> {
  reproduction: { command: string; byName: boolean; cases: CaseV1[] } | null;
  suite: SuiteV1;
}

interface VerdictV1 extends Pick<Verdict, "result" | "findings" | "patch" | "tree" | "changes"> {
  leftOut: string[];
  evidence: MeasurementsV1 | null;
}

/** A stored event, in today's format. Format 1 differs in what was left out of a patch, and in verdicts, whose results stay as they were. */
export function upgraded(event: JournalEvent): JournalEvent {
  if (event.version >= JOURNAL_VERSION) return event;
  return { ...event, version: JOURNAL_VERSION, data: fromV1(event) };
}

function fromV1({ kind, data }: JournalEvent): unknown {
  if (kind === "verdict") return fromVerdictV1(data as VerdictV1);
  if (kind !== "patch") return data;
  const capture = data as { leftOut?: string[] };
  return capture.leftOut ? { ...capture, leftOut: leftOutAs("too-large", capture.leftOut) } : data;
}

function fromVerdictV1({ evidence, leftOut, ...same }: VerdictV1): Verdict {
  const verdict = { ...same, leftOut: leftOutAs("scratch", leftOut) };
  if (!evidence) return { ...verdict, measurements: null };
  const { suite, reproduction, ...rest } = evidence;
  const measurements = {
    ...rest,
    reproduction: reproduction && { ...reproduction, cases: reproduction.cases.map(fromCaseV1) },
    suites: [fromSuiteV1(suite)],
  };
  return { ...verdict, measurements };
}

function fromCaseV1(result: CaseV1): CaseResult {
  return { ...result, file: null };
}

function fromSuiteV1(suite: SuiteV1): SuiteResult {
  if (suite.kind !== "named") return { ...suite, project: "." };
  const { scope, regressions, badExit, ...rest } = suite;
  const { ran, total } = scope ?? { ran: 0, total: 0 };
  const ending = { exitCode: 0, finished: true, failures: 0, output: "" };
  return {
    ...rest,
    project: ".",
    runs:
      badExit === null
        ? []
        : [{ command: suite.command, before: ending, after: { ...ending, exitCode: 1, output: badExit } }],
    scope: { whole: scope === null, ran, affected: total, total },
    regressions: regressions.map(fromCaseV1),
    vanished: [],
    renamed: [],
    unsettled: [],
    baseRanWhole: scope === null,
    failedBuild: null,
  };
}
