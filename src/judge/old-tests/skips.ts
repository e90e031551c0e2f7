import type { CaseResult, ReproductionResult } from "../../core/measurements.js";
import type { Reproduction } from "../../core/report.js";
import { textOf } from "../../core/text.js";
import { groupBy } from "../../ecosystems/runners/group-by.js";
import type { Testbed } from "../testbed.js";
import { treeOf } from "../trees.js";
import { parentsOf } from "./lineage.js";
import { fieldsOf, isCall, isFunction, type Shape, shapeOfFile, within } from "./shape.js";

/** A call or a mark that skips a test. `decides` holds the code that says whether it does. */
interface Skip {
  key: string;
  decides: string[];
}

const SKIP = /(^| )(Skip(f|Now)?|skip(Test)?|todo|xit|xtest|xdescribe|ignore|Disabled)$/;
const CONDITIONAL_SKIP = /(^| )(skip(if|If|Unless)|runIf|importorskip|assume\w+)$/;
/** What no patch can change. */
const MACHINE = /^(sys|os|platform|process|runtime|testing|not|and|or|in|is|[tT]rue|[fF]alse)$/;

/**
 * The reproduction without the cases that it means to skip. They prove nothing, so another of its cases must pass;
 * and where one of them failed on the base, it must be an inner case of a test that passes.
 */
export async function withoutIntendedSkips<Result extends ReproductionResult>(
  testbed: Pick<Testbed, "repository" | "base" | "syntax">,
  reproduction: Pick<Reproduction, "patch" | "files">,
  result: Result,
): Promise<Result> {
  const { repository, base, syntax } = testbed;
  const mended = result.cases.filter(({ before, after }) => before !== "passed" && after === "passed");
  const mayBeMeant = ({ id, before, after }: CaseResult): boolean =>
    after === "skipped" && (before === "could not run" || mended.some((each) => parentsOf(id).includes(each.id)));
  if (mended.length === 0 || !result.cases.some(mayBeMeant)) return result;

  const frozen = await treeOf(testbed, reproduction.patch);
  const shapeIn = async (tree: string, path: string): Promise<Shape | null> =>
    shapeOfFile(syntax, path, textOf(await repository.readFile(tree, path)));
  const meaning = new Set<string | null>();
  for (const path of reproduction.files) {
    const now = await shapeIn(frozen, path);
    if (now && addsOnlyIntendedSkips(await shapeIn(base, path), now)) meaning.add(path);
  }
  return { ...result, cases: result.cases.filter((each) => !(mayBeMeant(each) && meaning.has(each.file))) };
}

/** Whether an edit adds a skip that happens whatever the code under test does, and none that depends on it. */
function addsOnlyIntendedSkips(before: Shape | null, after: Shape): boolean {
  const old = groupBy(before ? skipsIn(before, []) : [], (skip) => JSON.stringify(skip));
  const added = skipsIn(after, []).filter((skip) => !old.get(JSON.stringify(skip))?.pop());
  return added.length > 0 && added.every(({ decides }) => decides.every(asksOnlyTheMachine));
}

function asksOnlyTheMachine(condition: string): boolean {
  const names = condition.replace(/"[^"]*"|\. \w+/g, "").match(/[A-Za-z_]\w*/g) ?? [];
  return names.every((name) => MACHINE.test(name));
}

function skipsIn(shape: Shape, decides: string[]): Skip[] {
  const found = skipAt(shape, decides);
  let conditions = decides;
  if (/^if_(statement|expression)$/.test(shape.type)) {
    const parts = shape.children.slice(1).filter(({ type }) => !/block$|^else(_clause)?$|^:$/.test(type));
    conditions = [...decides, ...parts.filter((part) => skipsIn(part, []).length === 0).map(({ key }) => key)];
  } else if (/^(try|(\w+_)?switch|match|while|for(_in)?|select|ternary|conditional|binary)_/.test(shape.type)) {
    conditions = [...decides, shape.key];
  }
  for (const child of shape.children) {
    found.push(...skipsIn(child, conditions));
    // What follows an early return runs only when that return did not.
    const returns = [...within(child, (each) => !isFunction(each))].some(({ type }) => type === "return_statement");
    if (returns) conditions = [...conditions, child.key];
  }
  return found;
}

function skipAt(shape: Shape, decides: string[]): Skip[] {
  const { type, key, children } = shape;
  if (type === "pair" && /^(skip|todo) :/.test(key))
    return [{ key, decides: [...decides, children.at(-1)?.key ?? ""] }];
  if (/^(decorator|attribute_item|marker_annotation)$/.test(type))
    return SKIP.test(key.replace(/( = ".*")? \]$/, "")) ? [{ key, decides }] : [];
  const list = children.at(-1);
  if (!isCall(shape) || !list) return [];
  const callee = key.slice(0, -list.key.length).trim();
  const [first] = fieldsOf(list);
  if (CONDITIONAL_SKIP.test(callee)) return [{ key, decides: [...decides, first?.key ?? ""] }];
  // Vitest's `context.skip(condition)` takes a condition where others take a reason.
  const condition =
    callee.endsWith("skip") && first && !/^(string|keyword_argument)$/.test(first.type) ? [first.key] : [];
  return SKIP.test(callee) ? [{ key, decides: [...decides, ...condition] }] : [];
}
