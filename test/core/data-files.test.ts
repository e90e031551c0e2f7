import { expect, test } from "vitest";
import { newDataFault } from "../../src/core/data-files/faults.js";

const fault = (path: string, before: string | null, after: string) =>
  newDataFault(path, before === null ? null : Buffer.from(before), Buffer.from(after));
const NOTEBOOK = '{"nbformat": 4, "cells": [\n{"cell_type": "code", "source": ["a"]}\n]}';

test.each([
  ["a.json", '{"a": 1}', '{\n"a": 1,\n}', 3],
  ["package.json", "{}", "\n// why\n{}", 2],
  ["a.json", "// why\n{}", '// why\n{"a" 1}', 2],
  ["a.json", "\uFEFF{}\r\n", "\uFEFF{\r\n,}\r\n", 2],
  ["a.json", "{}", "", 1],
  ["locales/fr.json", null, '{"a": "{{name}}"\n"b": 1}', 2],
  ["templates/mail.json", '{"a": "{{name}}"}', '{"a": "{{name}}"\n"b": 1}', 2],
  ["tsconfig.json", "{}", '{\n"a": [}', 2],
  ["a.jsonl", "1\n", "1\n{\n", 2],
  ["a.yml", "a: 1\n", "a: 1\n---\nb: c: d\n", 3],
  ["a.yaml", "a: !Ref b\n", "a: !Ref b\na: 2\n", 2],
  ["a.yaml", "a: &x 1\nb: *x\n", "a: 1\nb: *x\n", 2],
  ["a.yaml", "a: 1\na: 2\n", "a: 1\na: b: c\n", 2],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a workflow's expression
  ["ci.yml", "a: ${{ b }}\n", "a: ${{ b }}\n\tc: 1\n", 2],
  ["pyproject.toml", "a = 1\n", "a = 1\nb = text\n", 2],
  ["pom.xml", "<a><b/></a>", "<a>\n<b></a>", 2],
  ["a.svg", "<a>b</a>", "<a>\nb & c</a>", 2],
  ["a.ipynb", NOTEBOOK, NOTEBOOK.replace('"a"', '"a" "b"'), 2],
  ["a.ipynb", NOTEBOOK, NOTEBOOK.replace("source", "text"), 1],
])("%s, from %j to %j, is unreadable at line %i", (path, before, after, line) => {
  expect(fault(path, before, after)).toMatchObject({ line });
});

test.each([
  ["tsconfig.json", "{}", "// why\n{}"],
  ["config/base.json", null, '{"compilerOptions": {}, /* why */}'],
  [".vscode/settings.json", null, '{"a": 1,}'],
  ["a.json", "// why\n{}", '// why\n{"a": 1,}'],
  ["a.json", "{}", "\uFEFF{}\r\n"],
  ["a.json", "{", "{{"],
  ["a.yml", "a: 1\n", "a: !Sub [b]\n---\nc: !!python/name:d.e\n<<: &f {}\n<<: *f\n"],
  ["a.yml", "a: 1\na: 2\n", "a: 1\na: 3\n"],
  ["a.yml", null, ""],
  ["chart/templates/pod.yaml", "a: 1\n", "{{- if .Values.a }}\na: {{ .Values.a }}-b\n{{- end }}\n"],
  ["settings.json", null, '{"port": <%= port %>}'],
  ["a.toml", "a = 1\n", "a = 9223372036854775807\n"],
  ["a.xml", "<a/>", '<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY b "c">]>\n<a>&b;<![CDATA[<]]></a>'],
])("%s may go from %j to %j", (path, before, after) => {
  expect(fault(path, before, after)).toBeNull();
});

test("a file in UTF-16 is read as such", () => {
  const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");
  expect(newDataFault("a.resx", null, utf16("<a/>"))).toBeNull();
  expect(newDataFault("a.resx", utf16("<a/>"), utf16("<a>"))).not.toBeNull();
});
