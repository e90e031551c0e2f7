import type { Syntax, SyntaxNode } from "../../core/ports/syntax.js";
import type { Slot } from "../../ecosystems/inline-tests.js";
import { examplesIn, inlineTestsFor, slotted, withSlots } from "../inline-tests/slots.js";
import { compareShapes } from "./file-edit.js";
import { type Shape, shapeOf } from "./shape.js";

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
  if (!inlineTestsFor(path)?.sign.test(before)) return null;
  const [old, now] = await Promise.all([slotted(syntax, path, before), slotted(syntax, path, after)]);
  const altered = [...old.slots].flatMap(([key, slot]) => (isAltered(slot, now.slots.get(key)) ? key : []));
  return altered.length > 0 ? withSlots(now, old, altered) : null;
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
