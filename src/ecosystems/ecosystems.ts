import { cmake } from "./cmake/cmake.js";
import type { Ecosystem } from "./ecosystem.js";
import type { EvidenceRules } from "./evidence-rules.js";
import { go } from "./go/go.js";
import { gradle } from "./jvm/gradle.js";
import { maven } from "./jvm/maven.js";
import { node } from "./node/node.js";
import { python } from "./python/python.js";
import { ruby } from "./ruby/ruby.js";
import { rust } from "./rust/rust.js";

export const ECOSYSTEMS: Ecosystem[] = [node, python, go, rust, maven, gradle, ruby, cmake];

/** What the ecosystems know of one thing, as one list. What two of them share is in it once. */
export function fromEach<T>(pick: (ecosystem: Ecosystem) => T | T[] | undefined): T[] {
  return [...new Set(ECOSYSTEMS.flatMap((ecosystem) => pick(ecosystem) ?? []))];
}

export const CI_RULES = fromEach(({ ci }) => ci);
export const GRAMMARS = fromEach(({ grammars }) => grammars);
export const TOOLCHAINS = fromEach(({ toolchain }) => toolchain);

export function evidenceRulesFor(path: string): EvidenceRules | undefined {
  return fromEach(({ evidence }) => evidence).find(({ files }) => files.test(path));
}
