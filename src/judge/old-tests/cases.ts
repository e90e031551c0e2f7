import { fieldsOf, isCall, joined, type Shape } from "./shape.js";

/** A test as it is written. A runner may make several cases of it. */
export interface WrittenTest {
  /** Its groups' names, then its own. A part that is worked out when the file runs is `ANY`. */
  names: string[];
  /** All of it but its name. */
  body: Shape;
}

/** A test file, as its tests and the code that they share. */
export interface TestFileOutline {
  tests: WrittenTest[];
  shared: Shape;
}

const ANY = "\0";
const TEST_CALL = /^(x?(it|test)|specify)\b(?! \. (describe|before|after|extend|step|use))/;
const GROUP_CALL = /^(x?describe|suite|context|test \. describe)\b/;
const TEST_MARK = /^(# \[ (\w+ :: )*(rs)?test\b|@ (\w+ \. )*(Parameterized|Repeated)?Test\b)/;

export function outlineOf(file: Shape): TestFileOutline {
  const tests = new Map<string, WrittenTest>();
  const strip = (shape: Shape, groups: string[]): Shape[] => {
    const test = asTest(shape);
    if (test) {
      const names = [...groups, test.name];
      // In Python a second definition replaces the first. Elsewhere both run.
      const key = shape.type.endsWith("_definition") ? names.join("\n") : String(tests.size);
      tests.set(key, { names, body: test.body });
      return [];
    }
    if (shape.children.length === 0) return [shape];
    const group = groupName(shape);
    const inner = group === undefined ? groups : [...groups, group];
    const parts = shape.children.flatMap((child) => strip(child, inner));
    return parts.length === 0 && shape.type === "expression_statement" ? [] : [joined(shape.type, parts)];
  };
  const [shared = file] = strip(file, []);
  return { tests: [...tests.values()], shared };
}

function asTest(shape: Shape): { name: string; body: Shape } | undefined {
  const title = titleOf(shape, TEST_CALL);
  if (title) return { name: nameIn(title, shape), body: without(shape, title) };

  const marked = /^(decorated_definition|attributed)$/.test(shape.type);
  const definition = marked ? shape.children.at(-1) : shape;
  if (!definition || !/^(function_(definition|declaration|item)|method_declaration)$/.test(definition.type)) return;
  const name = definition.children.find(({ type }) => type.endsWith("identifier") && type !== "type_identifier");
  const marks = marked ? shape.children : (shape.children.find(({ type }) => type === "modifiers")?.children ?? []);
  const isGoTest = /^func (\( [^)]* \) )?(Test(?!Main )|Example|Fuzz)/.test(definition.key);
  const isPythonTest = /^(async )?def test/.test(definition.key) && !/^@ (pytest \. )?fixture/.test(shape.key);
  const isTest = isGoTest || isPythonTest || marks.some(({ key }) => TEST_MARK.test(key));
  return name && isTest ? { name: name.key, body: without(shape, name) } : undefined;
}

function groupName(shape: Shape): string | undefined {
  const title = titleOf(shape, GROUP_CALL);
  if (title) return nameIn(title, shape);
  return shape.type === "class_definition" || shape.type === "mod_item"
    ? shape.children.find(({ type }) => type === "identifier")?.key
    : undefined;
}

/** The first argument of a call like `test("adds", () => {})`. */
function titleOf(call: Shape, callee: RegExp): Shape | undefined {
  const list = call.children.at(-1);
  if (!isCall(call) || list?.type !== "arguments" || !callee.test(call.key)) return;
  const [title, second] = fieldsOf(list);
  return second ? title : undefined;
}

function nameIn({ type, key }: Shape, call: Shape): string {
  if (type !== "string") return ANY;
  const text = key.slice(1, -1).replace(/\\(["'`\\])/g, "$1");
  const filled = key.startsWith("`") ? text.replace(/\$\{.*\}/s, ANY) : text;
  const isTable = / \. (each|for)\b/.test(call.children[0]?.key ?? "");
  return isTable ? filled.replace(/(%[a-z#$]|\$[\w.#]+)(.*(%[a-z#$]|\$[\w.#]+))?/s, ANY) : filled;
}

function without(shape: Shape, name: Shape, depth = 0): Shape {
  if (depth > 1 || shape.children.length === 0) return shape;
  const parts = shape.children.filter((child) => child !== name).map((child) => without(child, name, depth + 1));
  return joined(shape.type, parts);
}

const patterns = new WeakMap<WrittenTest, RegExp>();

function patternOf(test: WrittenTest): RegExp {
  const escaped = test.names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(ANY, ".*"));
  const pattern =
    patterns.get(test) ??
    new RegExp(`(?:::| > |/|^)${escaped.join("(?:::| > | )")}(?:\\(\\))?($|[[/(]| > |::| #\\d+$)`, "s");
  patterns.set(test, pattern);
  return pattern;
}

/** Where a runner's case comes from. It is generated when its name is not spelt out in the file. */
export function sourceOf(id: string, tests: WrittenTest[]): { test: WrittenTest | null; isGenerated: boolean } {
  const spelt = ({ names }: WrittenTest): number => names.join("").replaceAll(ANY, "").length;
  const [test] = tests.filter((each) => patternOf(each).test(id)).sort((a, b) => spelt(b) - spelt(a));
  if (!test) return { test: null, isGenerated: true };
  return { test, isGenerated: test.names.join().includes(ANY) || Boolean(patternOf(test).exec(id)?.[1]) };
}

/** For a reader. */
export function titleFor({ names }: WrittenTest): string {
  return names.join(" > ").replaceAll(ANY, "…");
}
