import { isAssertion, isFunction, type Shape, within } from "./shape.js";

const HOLDS_STATEMENTS =
  /^(module|program|source_file|(statement_)?block|(statement|declaration|field_declaration)_list|(class|interface)_body|object_pattern)$/;
const HOLDS_ROWS = /^(array|list|tuple|object|dictionary|literal_value|array_(expression|initializer)|token_tree)$/;
const IMPORT = /^(import_(statement|from_statement|declaration)|use_declaration)$/;

/**
 * Whether `after` is `before` with things added that leave its checks in force: imports, statements and, where
 * `rows` allows, the elements of lists. Nothing can be added to an assertion without changing it.
 */
export function onlyGrew(before: Shape, after: Shape, rows: boolean): boolean {
  if (before.key === after.key) return true;
  if (before.type !== after.type || before.children.length === 0 || isAssertion(before)) return false;
  if (IMPORT.test(before.type)) return importsNoLess(before, after);
  const mayGrow = HOLDS_STATEMENTS.test(before.type) || (rows && HOLDS_ROWS.test(before.type));
  if (!mayGrow && before.children.length !== after.children.length) return false;

  const old = new Set(before.children.map(({ key }) => key));
  let found = 0;
  for (const child of after.children) {
    const wanted = before.children[found];
    if (wanted && (old.has(child.key) ? child.key === wanted.key : onlyGrew(wanted, child, rows))) found++;
    // More of what a Go example prints is another expectation, and not one more.
    else if (!mayGrow || child.type === "output" || (wanted && silences(child))) return false;
  }
  return found === before.children.length;
}

function importsNoLess(before: Shape, after: Shape): boolean {
  const words = new Set(after.key.split(" "));
  return before.key.split(" ").every((word) => words.has(word));
}

/** A statement that can keep those after it from running, or from checking anything. */
function silences(statement: Shape): boolean {
  return [...within(statement, (shape) => !isFunction(shape))].some(
    ({ type, key }) =>
      /^(return|break|continue)_(statement|expression)$/.test(type) ||
      (type === "macro_definition" && /^macro_rules! (debug_)?assert(_eq|_ne)? /.test(key)),
  );
}
