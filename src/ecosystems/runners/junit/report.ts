import { posix } from "node:path";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { oncePer } from "../../../core/memo.js";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase } from "../findings.js";

interface Element {
  attributes?: Record<string, string>;
  "#text"?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  failure?: Element[];
  error?: Element[];
  skipped?: Element[];
}

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "",
  attributesGroupName: "attributes",
  alwaysCreateTextNode: true,
  parseTagValue: false,
  htmlEntities: true,
  // What the tests printed can be most of a report, and is not used.
  stopNodes: ["*.system-out", "*.system-err"],
  processEntities: { maxTotalExpansions: Number.POSITIVE_INFINITY },
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

/** Null for a file that is cut short, or is no JUnit report. */
export function readJUnit(xml: string, path: string, runner: string, checkout: WorkTreePaths): Findings | null {
  const tests = junitTests(xml);
  if (!tests) return null;
  const findings: Findings = { runner, cases: [], errors: [] };
  const report = pathInCheckout(checkout, path) ?? "";
  const classFiles = new Map<string, string | null>();

  for (const { attributes, suite, result } of tests) {
    const { name = "", classname = suite.name ?? "", file: stated = suite.file } = attributes;
    if (!classFiles.has(classname)) classFiles.set(classname, classFile(classname, report, checkout.sources));
    const file = (stated && pathInCheckout(checkout, stated)) || classFiles.get(classname) || null;
    const place = { unit: file ?? (classname || runner), file };
    const group = file && classname ? [stated ? classname : classname.slice(classname.lastIndexOf(".") + 1)] : [];
    // Surefire reports a failure of a class's own set-up as a test without a name.
    if (name === "" && result.message) findings.errors.push({ ...place, name: group, message: result.message });
    else if (name !== "") findings.cases.push({ ...place, name: [...group, name], ...result });
  }
  return findings;
}

export interface JUnitTest {
  attributes: Record<string, string>;
  /** The attributes of the suites around it, the innermost winning. */
  suite: Record<string, string>;
  /** The names of those suites, outermost first. */
  groups: string[];
  result: Pick<FoundCase, "status" | "message">;
}

/** The tests as the file states them. Null for a file that is cut short, or is no JUnit report. */
export function junitTests(xml: string): JUnitTest[] | null {
  // No runner declares entities, and their expansion has no bound.
  if (XMLValidator.validate(xml) !== true || /<!ENTITY|<!DOCTYPE[^<>]*\[/.test(xml.split("<testsuite", 1)[0] ?? ""))
    return null;
  const document = parsed(xml);
  if (!document?.testsuites && !document?.testsuite) return null;
  return testsIn(document, {}, []);
}

/** The parser refuses some well-formed XML, such as an element named `constructor`. */
function parsed(xml: string): Element | null {
  try {
    return parser.parse(xml);
  } catch {
    return null;
  }
}

function testsIn(element: Element, suite: Record<string, string>, groups: string[]): JUnitTest[] {
  return [
    ...(element.testcase ?? []).map((test) => ({
      attributes: test.attributes ?? {},
      suite,
      groups,
      result: resultOf(test),
    })),
    ...(element.testsuites ?? []).flatMap((inner) => testsIn(inner, { ...suite, ...inner.attributes }, groups)),
    ...(element.testsuite ?? []).flatMap((inner) =>
      testsIn(inner, { ...suite, ...inner.attributes }, [...groups, inner.attributes?.name ?? ""]),
    ),
  ];
}

function resultOf(test: Element): Pick<FoundCase, "status" | "message"> {
  const failures = [...(test.failure ?? []), ...(test.error ?? [])];
  // CTest and GoogleTest say so in an attribute.
  const stated = test.attributes?.status ?? "";
  if (failures.length > 0 || /^(fail|error)/.test(stated)) {
    return { status: "failed", message: failures.map(describe).join("\n") };
  }
  return { status: test.skipped || /^(notrun|disabled|skipped)$/.test(stated) ? "skipped" : "passed" };
}

function describe({ attributes = {}, "#text": text = "" }: Element): string {
  const { type, message = "" } = attributes;
  return text !== "" && text.includes(message) ? text : `${[type, message].filter(Boolean).join(": ")}\n${text}`;
}

/** Of the sources that could hold a JVM class, the one in the report's own module. */
function classFile(className: string, report: string, sources: string[]): string | null {
  const stem = `/${className.replace(/\$.*/, "").replaceAll(".", "/")}.`;
  const distance = (source: string): number => posix.relative(report, source).split("/").length;
  return (byEnding(sources).get(stem) ?? []).toSorted((a, b) => distance(a) - distance(b))[0] ?? null;
}

/** Each source under every ending of its path, less the extension: `/a/Cart.` and `/Cart.` for `a/Cart.java`. */
const byEnding = oncePer((sources: string[]): Map<string, string[]> => {
  const index = new Map<string, string[]>();
  for (const source of sources) {
    const stem = `/${source}`.slice(0, source.lastIndexOf(".") + 2);
    for (let at = 0; at >= 0; at = stem.indexOf("/", at + 1)) {
      if (!index.get(stem.slice(at))?.push(source)) index.set(stem.slice(at), [source]);
    }
  }
  return index;
});
