import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

const source = join(import.meta.dirname, "../../src");
const MAY_IMPORT = {
  core: [],
  ecosystems: ["core"],
  environment: ["core", "ecosystems"],
  judge: ["core", "ecosystems", "environment"],
  locate: ["core", "ecosystems"],
  search: ["core"],
  agents: ["core", "ecosystems", "judge", "locate"],
  jobs: ["core", "ecosystems", "environment", "judge", "locate", "search", "agents"],
  adapters: ["core"],
  app: ["core", "ecosystems", "environment", "judge", "locate", "search", "agents", "jobs", "adapters"],
};
const ADAPTERS_ONLY = new RegExp(
  `^(${[
    "dockerode|node:child_process|@octokit|@probot",
    "openai|@anthropic-ai|@pydantic|eventsource-parser|#onnx|@huggingface",
    "kysely|libsql|pg\\b|bullmq",
    "web-tree-sitter|unpdf|html-to-text|ipaddr",
  ].join("|")})`,
);
const INPUT_OUTPUT = /^node:(fs|net|http|https|os|process)/;

const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
const imports = files.flatMap((file) =>
  ts.preProcessFile(readFileSync(join(source, file), "utf8")).importedFiles.map(({ fileName: name }) => ({
    file,
    name,
    from: file.split("/")[0],
    to: name.startsWith(".") ? posix.join(posix.dirname(file), name).split("/")[0] : null,
  })),
);

test("imports point one way", () => {
  expect(new Set(imports.map(({ from }) => from))).toEqual(new Set(Object.keys(MAY_IMPORT)));
  expect(imports.filter(({ from, to }) => to && to !== from && !MAY_IMPORT[from].includes(to))).toEqual([]);
});

test("no file imports itself through others, not even for a type", () => {
  const imported = new Map<string, string[]>();
  for (const { file, name, to } of imports) {
    const target = posix.join(posix.dirname(file), name.replace(/\.js$/, ".ts"));
    if (to) imported.set(file, [...(imported.get(file) ?? []), target]);
  }
  const [circles, done] = [[] as string[], new Set()];
  function visit(file: string, path: string[]) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (path.includes(file) || done.has(file)) return;
    for (const next of imported.get(file) ?? []) visit(next, [...path, file]);
    done.add(file);
  }
  for (const file of imported.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test("only the list of ecosystems imports from an ecosystem's folder", () => {
  const folderOf = (path: string) => /^ecosystems\/(?!runners\/|imports\/)(\w+)\//.exec(path)?.[1];
  const reaching = imports.filter(({ file, name, to }) => {
    const folder = to && folderOf(posix.join(posix.dirname(file), name));
    return folder && folder !== folderOf(file);
  });
  expect([...new Set(reaching.map(({ file }) => file))]).toEqual(["ecosystems/ecosystems.ts"]);
});

test("no two exported types share a name", () => {
  const names = files.flatMap(
    (file) => readFileSync(join(source, file), "utf8").match(/(?<=^export (interface|type|class) )\w+/gm) ?? [],
  );
  expect(names.filter((name, at) => names.indexOf(name) !== at)).toEqual([]);
});

test("nothing below the agents can reach a model", () => {
  const below = ["ecosystems", "environment", "judge", "locate"];
  expect(imports.filter(({ from, name }) => below.includes(from) && /ports\/model|ledger/.test(name))).toEqual([]);
});

test("only adapters use the libraries that reach outside", () => {
  const others = imports.filter(({ from, name }) => from !== "adapters" && ADAPTERS_ONLY.test(name));
  // This one starts nothing but Fix-Me's own pure functions, in a second process.
  expect(others).toMatchObject([{ file: "core/off-loop.ts", name: "node:child_process" }]);
});

test("the core does no input or output", () => {
  expect(imports.filter(({ from, name }) => from === "core" && INPUT_OUTPUT.test(name))).toEqual([]);
});

test("the lockfile names no download address", () => {
  expect(readFileSync(join(source, "../package-lock.json"), "utf8")).not.toContain('"resolved"');
});
