import type { Syntax, SyntaxNode } from "../../core/ports/syntax.js";
import { compareShapes } from "./file-edit.js";
import { type Shape, shapeOf } from "./shape.js";

/** A place in a source file that holds tests, or could: a docstring, a doc comment, a module of tests. */
interface Slot {
  /** The same in each version of the file. */
  owner: string;
  start: number;
  /** Empty for an item that has no documentation. */
  text: string;
  /** The code of tests. Null for documentation, whose tests are its examples. */
  code: SyntaxNode[] | null;
  /** What must follow the text when it is put where there was none. */
  gap: string;
}

const MAY_HOLD_TESTS: [name: RegExp, sign: RegExp][] = [
  [/\.rs$/, /#\[(cfg\((all\()?|\w+::)?test\b|```/],
  [/\.py$/, />>> /],
  [/\.[cm]?[jt]sx?$/, /import\.meta\.vitest/],
];

/**
 * A patched source file with the tests that it held before in place of those that it holds now.
 * Null when the patch has only added to them, or has left them alone.
 */
export async function withOldInlineTests(
  syntax: Pick<Syntax, "tree">,
  path: string,
  before: string,
  after: string,
): Promise<string | null> {
  if (/\.(md|rst|txt)$/.test(path)) return losesExample(before, after) ? before : null;
  if (!MAY_HOLD_TESTS.some(([name, sign]) => name.test(path) && sign.test(before))) return null;
  const [old = [], now = []] = await Promise.all(
    [before, after].map(async (text) => {
      const parsed = await syntax.tree(path, text);
      return parsed ? numbered(slotsIn(path, parsed.root, text)) : [];
    }),
  );
  const places = new Map(now.map((slot) => [slot.owner, slot]));
  const altered = old.filter((slot) => isAltered(slot, places.get(slot.owner)));
  if (altered.length === 0) return null;

  const splices = altered.flatMap(({ owner, text, code }) => {
    const place = places.get(owner);
    if (place) return { ...place, insert: place.text ? text : text + place.gap };
    // The examples of an item that is gone have nowhere to go. Their cases are then missed by name.
    return code ? { start: after.length, text: "", insert: `\n${text}\n` } : [];
  });
  return splices
    .sort((a, b) => b.start - a.start)
    .reduce((file, { start, text, insert }) => file.slice(0, start) + insert + file.slice(start + text.length), after);
}

function isAltered(old: Slot, now: Slot | undefined): boolean {
  if (!old.code) return losesExample(old.text, now?.text ?? "");
  if (!now?.code) return true;
  const whole = (children: SyntaxNode[]): Shape => shapeOf({ type: "module", start: 0, text: "", children });
  return !compareShapes(whole(old.code), whole(now.code)).onlyAdds;
}

function losesExample(before: string, after: string): boolean {
  const kept = new Set(examplesIn(after));
  return examplesIn(before).some((example) => !kept.has(example));
}

/** Python's prompts with what they print, or else fenced blocks. */
function examplesIn(documentation: string): string[] {
  const text = documentation.replace(/\r|("""|''')$/g, "").replace(/^[ \t]*(\/\/[/!])?[ \t]*/gm, "");
  return text.match(/>>> .*(\n(?!>>> ).+)*/g) ?? text.match(/```.*?```/gs) ?? [];
}

function numbered(slots: Slot[]): Slot[] {
  const seen = new Map<string, number>();
  return slots.map((slot) => {
    seen.set(slot.owner, (seen.get(slot.owner) ?? 0) + 1);
    return { ...slot, owner: `${slot.owner} ${seen.get(slot.owner)}` };
  });
}

function slotsIn(path: string, root: SyntaxNode, source: string): Slot[] {
  if (path.endsWith(".rs")) return rustSlots(root, "", source);
  if (path.endsWith(".py")) return pythonSlots(root, "", source);
  return root.children
    .filter(({ type, text }) => type === "if_statement" && /^if\s*\(\s*import\.meta\.vitest/.test(text))
    .map((node) => ({ owner: "vitest", start: node.start, text: node.text, code: [node], gap: "" }));
}

const nameOf = ({ children }: SyntaxNode): string => children.find(({ type }) => /identifier$/.test(type))?.text ?? "";

function pythonSlots(node: SyntaxNode, outer: string, source: string): Slot[] {
  const isDefinition = /^(function|class)_definition$/.test(node.type);
  const owner = isDefinition ? `${outer}.${nameOf(node)}` : outer;
  const inner = node.children.flatMap((child) => pythonSlots(child, owner, source));
  const body = isDefinition ? node.children.find(({ type }) => type === "block") : node;
  const first = body?.children.find(({ type }) => type !== "comment");
  if (!first || !(isDefinition || node.type === "module")) return inner;
  const isDocstring = first.type === "expression_statement" && first.children[0]?.type === "string";
  const indent = source.slice(source.lastIndexOf("\n", first.start) + 1, first.start);
  const gap = indent.trim() ? "; " : `\n${indent}`;
  return [{ owner, start: first.start, text: isDocstring ? first.text : "", code: null, gap }, ...inner];
}

function rustSlots(list: SyntaxNode, outer: string, source: string): Slot[] {
  const spanning = (nodes: SyntaxNode[], otherwise: number): Pick<Slot, "start" | "text"> => {
    const [first, last] = [nodes[0], nodes.at(-1)];
    if (!first || !last) return { start: otherwise, text: "" };
    return { start: first.start, text: source.slice(first.start, last.start + last.text.length) };
  };
  const ownDocs = list.children.filter(({ text }) => /^\/[/*]!/.test(text));
  const top = list.type === "source_file" ? 0 : list.start + 1;
  const slots: Slot[] = [{ owner: `${outer}!`, ...spanning(ownDocs, top), code: null, gap: "\n" }];

  let lead: SyntaxNode[] = [];
  for (const node of list.children.filter((each) => !ownDocs.includes(each))) {
    if (/comment$|^attribute_item$/.test(node.type)) {
      lead.push(node);
      continue;
    }
    const body = node.children.find(({ type }) => /^(declaration|field_declaration|enum_variant)_list$/.test(type));
    const heading = node.type === "impl_item" && body ? source.slice(node.start, body.start).trim() : nameOf(node);
    const owner = `${outer}::${node.type} ${heading}`;
    if (lead.some(({ text }) => /^#\[(cfg\((all\()?|\w+::)?test\b/.test(text))) {
      slots.push({ owner, ...spanning([...lead, node], 0), code: [...lead, node], gap: "" });
    } else if (heading) {
      const docs = lead.filter(({ text }) => /^\/(\/\/|\*\*)/.test(text));
      slots.push({ owner, ...spanning(docs, (lead[0] ?? node).start), code: null, gap: "\n" });
      if (body) slots.push(...rustSlots(body, owner, source));
    }
    lead = [];
  }
  return slots;
}
