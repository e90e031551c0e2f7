import type { CaseResult, OldTests } from "../../core/measurements.js";
import type { TestCase } from "../../core/test-run.js";
import { sourceOf, titleFor, type WrittenTest } from "./cases.js";
import type { FileEdit } from "./file-edit.js";
import { isUnexpectedSuccess } from "./findings.js";
import { type Case, familyOf, fateOf, parentsOf, replaced, successorsOf, unnumbered } from "./lineage.js";

/** All that is known of one project's old tests. */
export interface Facts {
  /** On the base. */
  before: TestCase[];
  /** With the patch. */
  after: TestCase[];
  /** The ids of those that the suite is known to run. The reproduction runs its files wherever they are. */
  inSuite: Set<string>;
  /** Passed on the base, and skip or do not report with the patch. */
  gone: CaseResult[];
  /** False when a run with the patch stopped early, which is no excuse for anything. */
  finished: boolean;
  /** The ids of the reproduction's own cases. */
  own: Set<string>;
  /** Those that fail on the base once the reporter's tests are in place. */
  failsUnfixed: Set<string>;
  /** With the patch, but with the tests as the fixer found them. */
  withoutFixers: TestCase[];
  /** With the patch, but with the tests as the base has them. */
  withOriginals: TestCase[];
  /** Each agent's edits to tests, by path. */
  fixer: Map<string, FileEdit>;
  reporter: Map<string, FileEdit>;
  /** The tests in each file that has lost a case, as the patch has them. */
  written: Map<string | null, WrittenTest[]>;
  /** The reporter is the fixer, and so may not be rid of a test that fails either. */
  hasOneAuthor?: boolean;
}

export interface OldTestsReport extends Omit<OldTests, "rewritten" | "untried"> {
  rewritten: Case[];
  needChanged: string[];
  /** Gone by the fixer's hand, though their old versions pass. */
  retired: string[];
  renamed: CaseResult[];
  /** Gone with no excuse, which fails the patch. */
  lost: CaseResult[];
}

/** The facts, indexed, and the account so far. */
interface Books {
  facts: Facts;
  account: OldTestsReport;
  before: Map<string, TestCase>;
  after: Map<string, TestCase>;
  /** Cases that pass with the patch, and that the base does not know. */
  newcomers: Set<TestCase>;
  /** Missing cases that nothing has explained yet. */
  open: Map<string, CaseResult>;
}

/** Says what became of each old test that an agent changed or that no longer runs. It is pure. */
export function accountFor(facts: Facts): OldTestsReport {
  const byId = <Each extends Case>(cases: Each[]): Map<string, Each> => new Map(cases.map((each) => [each.id, each]));
  const before = byId(facts.before);
  const after = byId(facts.after);
  const books: Books = {
    facts,
    account: { ...noChanges(), needChanged: [], retired: [], renamed: [], lost: [] },
    before,
    after,
    newcomers: new Set([...after.values()].filter(({ id, status }) => status === "passed" && !before.has(id))),
    open: byId(facts.gone),
  };
  excuseRenumbered(books);
  chargeFixer(books);
  findRewritten(books);
  chargeReporter(books);
  readReportersEdits(books);
  explainGenerated(books);
  books.account.lost.push(...books.open.values());
  return books.account;
}

export function noChanges(): Record<"rewritten" | "loosened" | "removed" | "dropped" | "unmarked", never[]> {
  return { rewritten: [], loosened: [], removed: [], dropped: [], unmarked: [] };
}

function editOf(edits: Map<string, FileEdit>, { file }: Case): FileEdit | undefined {
  return file === null ? undefined : edits.get(file);
}

/** A moved test lives on only where the suite still runs it. */
function successorsIn({ inSuite }: Facts, old: Case, edit: FileEdit, newcomers: TestCase[]): TestCase[] {
  return successorsOf(old, edit, newcomers).filter(({ id }) => !edit.movedTo || inSuite.has(id));
}

function missingGenerated({ facts, open }: Books): CaseResult[] {
  const isGenerated = ({ id, file }: Case): boolean => sourceOf(id, facts.written.get(file) ?? []).isGenerated;
  return facts.finished ? [...open.values()].filter((each) => each.after === "did not run" && isGenerated(each)) : [];
}

function settle({ open }: Books, cases: CaseResult[]): CaseResult[] {
  for (const { id } of cases) open.delete(id);
  return cases;
}

function excuseRenumbered(books: Books): void {
  const { fixer, reporter } = books.facts;
  const keepsRows = (test: Case): boolean => !editOf(fixer, test)?.losesRow && !editOf(reporter, test)?.losesRow;
  const renumbered = replaced(missingGenerated(books).filter(keepsRows), new Set(books.newcomers), unnumbered);
  books.account.renamed.push(...settle(books, renumbered));
}

/** The fixer may change a test, which is shown if the old version fails. It may not be rid of one that fails. */
function chargeFixer(books: Books): void {
  const { facts, account, before, after, open } = books;
  // An old failure may be named differently on each run.
  const failedBefore = new Set(facts.before.filter(({ status }) => status === "failed").map(unnumbered));
  for (const old of facts.withoutFixers) {
    const { id, file } = old;
    const now = after.get(id)?.status;
    if (old.status === "skipped" || now === "failed" || before.get(id)?.status === "failed") continue;
    if (!now && !before.has(id) && failedBefore.has(unnumbered(old))) continue;
    const edit = editOf(facts.fixer, old);
    const livesOn =
      now === "passed" || (!now && !!edit && successorsIn(facts, old, edit, [...books.newcomers]).length > 0);
    const gone = open.get(id);
    open.delete(id);
    if (old.status === "passed") {
      if (gone && livesOn) account.renamed.push(gone);
      else if (gone || (edit?.movedTo && !livesOn)) account.retired.push(id);
    } else if (!livesOn) {
      account.lost.push({ id, file, before: "passed", after: now ?? "did not run", message: old.message });
    } else if (before.get(id)?.status === "skipped" && isUnexpectedSuccess(old)) account.unmarked.push(id);
    else account.needChanged.push(id);
  }
}

/** Old cases that the reporter's changes make fail on the base, and that pass with the patch. */
function findRewritten({ facts, account, before, after }: Books): void {
  const { failsUnfixed, reporter, withOriginals } = facts;
  const broken = new Set(withOriginals.filter(({ status }) => status === "failed").map(({ id }) => id));
  const parents = new Set([...failsUnfixed].flatMap(parentsOf));
  for (const id of failsUnfixed) {
    const old = before.get(id);
    if (!old || old.status === "failed" || after.get(id)?.status !== "passed" || parents.has(id)) continue;
    const edit = editOf(reporter, old);
    const { fate, isGenerated } = edit ? fateOf(old, edit) : { fate: undefined, isGenerated: false };
    // A case that was only given more to check, or a number that has passed to a new row, expects nothing else.
    const onlyGrew = fate?.kind === "extended" || (isGenerated && edit?.onlyAdds);
    if (broken.has(id) || !onlyGrew) account.rewritten.push({ id, file: old.file });
  }
}

/** Holds the base's own tests, run with the patch, against the reporter's versions of them. */
function chargeReporter(books: Books): void {
  const { facts, account, before, after, open } = books;
  const settled = new Set([
    ...[...account.rewritten, ...account.lost].map(({ id }) => id),
    ...[account.needChanged, account.unmarked, account.retired].flat(),
  ]);
  const parents = new Set(facts.withOriginals.flatMap(({ id, status }) => (status === "failed" ? parentsOf(id) : [])));
  const unclaimed = [...books.newcomers];
  for (const old of facts.withOriginals) {
    const { id, status } = old;
    const now = after.get(id)?.status;
    if (before.get(id)?.status !== "passed" || status === "skipped" || now === "failed" || settled.has(id)) continue;
    if (now === "passed") {
      if (status === "failed" && !parents.has(id)) account.needChanged.push(id);
      continue;
    }
    // Where its file is untouched, its name came from data that the reporter changed.
    const edit = editOf(facts.reporter, old) ?? dataEdit(facts, old);
    const gone = open.get(id);
    // A slow suite is never asked for a file that has moved, so its cases are not among those that are gone.
    if (!gone && status === "passed" && !edit.movedTo) continue;
    open.delete(id);

    const successors = now ? [] : successorsIn(facts, old, edit, unclaimed);
    const heir = successors.find((each) => facts.failsUnfixed.has(each.id));
    const { fate, isGenerated } = fateOf(old, edit);
    const isRenamed = edit.movedTo
      ? fate?.kind === "same" || fate?.kind === "extended"
      : fate?.kind === "same" && titleFor(fate.before) !== titleFor(fate.after);
    // A row that still holds with the patch had no reason to go, whatever has taken its place.
    if (isRenamed && status === "passed" && successors.length > 0) account.renamed.push(...(gone ? [gone] : []));
    else if (heir && (status === "failed" || !isGenerated)) {
      account.rewritten.push({ id: heir.id, file: heir.file });
      unclaimed.splice(unclaimed.indexOf(heir), 1);
    } else if (facts.hasOneAuthor && status === "failed" && successors.length === 0) {
      account.lost.push({ id, file: old.file, before: "passed", after: now ?? "did not run", message: old.message });
    } else (successors.length > 0 && !isGenerated ? account.loosened : account.removed).push(id);
  }
}

function dataEdit({ reporter, written }: Facts, { file }: Case): FileEdit {
  const losesRow = [...reporter.values()].some((edit) => edit.losesRow && edit.tests.length + edit.fates.length > 0);
  return { onlyAdds: false, fates: [], tests: written.get(file) ?? [], losesSharedCheck: false, losesRow };
}

/** A test that was loosened passes before and after, so only reading it shows that. */
function readReportersEdits({ facts, account, before }: Books): void {
  const named = new Set([...account.needChanged, ...account.loosened, ...account.removed]);
  for (const [path, edit] of facts.reporter) {
    const isHere = ({ file }: Case): boolean => file === path || file === edit.movedTo || file === null;
    const sources = account.rewritten.map((each) => (isHere(each) ? sourceOf(each.id, edit.tests) : null));
    const changed = edit.fates.filter(({ kind }) => kind === "changed" || kind === "removed");
    for (const { before: old, after: now } of changed) {
      const cases = [...before.values()].filter((each) => isHere(each) && fateOf(each, edit).fate?.before === old);
      const ids = cases.map(({ id }) => id);
      const wasBroken = cases.length > 0 && cases.every(({ status }) => status === "failed");
      const isAccounted =
        ids.some((id) => named.has(id)) || (now && (wasBroken || sources.some((each) => each?.test === now)));
      const name = ids.length === 1 && ids[0] ? ids[0] : `${path}::${titleFor(old)}`;
      if (!isAccounted) (now ? account.loosened : account.removed).push(name);
    }
    // Shared code had to change if a case fails on the base for no change of its own.
    const isExplained = sources.some((each) => !each?.test || !changed.some(({ after }) => after === each.test));
    if (edit.losesSharedCheck && !isExplained && named.size === 0) account.loosened.push(path);
  }
}

/** What is still missing went with a change to the source, from which tests can take their names or their rows. */
function explainGenerated(books: Books): void {
  const { facts, account } = books;
  const missing = missingGenerated(books);
  const files = new Set(missing.map(({ file }) => file));
  const newcomers = [...books.newcomers].filter(({ id, file }) => files.has(file) && !facts.own.has(id));
  const family = (test: Case): string => familyOf(test, facts.written.get(test.file) ?? []);
  account.renamed.push(...settle(books, replaced(missing, new Set(newcomers), family)));
  account.dropped.push(...settle(books, missingGenerated(books)).map(({ id }) => id));
}
