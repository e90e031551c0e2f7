import { shellWord } from "../../../core/shell.js";
import type { Folder } from "../../../ecosystems/folder.js";
import { eachInItsOwnShell } from "./make.js";
import type { TaskRunner } from "./task.js";

const FILES = ["justfile", "Justfile", ".justfile"];
const DEEPEST = 5;

const fileOf = (folder: Folder): string | undefined => FILES.find((name) => folder.has(name));

export const just: TaskRunner = {
  program: "just",
  names: ({ words }) => words.filter((word) => !word.startsWith("-")).slice(0, 1),
  async usual(folder) {
    const file = fileOf(folder);
    return file && recipeOf(await folder.text(file), "test") ? { command: "just test", file } : null;
  },
  async script({ words, folder }, ask) {
    const file = fileOf(folder);
    if (!file) return null;
    const text = await folder.text(file);
    const command = `cd ${shellWord(`./${folder.path}`)} && just --dry-run ${words.map(shellWord).join(" ")} 2>"$ANSWER"`;
    // Few images have just, so a plain recipe is read without it.
    const lines = plainLines(text, words, 0) ?? (await ask({ install: null, command, reads: null }));
    if (lines === null) return null;
    const exports = [...variablesOf(text)].flatMap(([name, { value, isExported }]) =>
      isExported ? `export ${name}=${shellWord(value)}` : [],
    );
    return [...exports, ...(/^#!/m.test(lines) ? [lines] : eachInItsOwnShell(lines))].join("\n");
  },
};

function variablesOf(text: string): Map<string, { value: string; isExported: boolean }> {
  const found = [...text.matchAll(/^(export +)?([\w-]+) *:= *(?:"([^"\\\n]*)"|'([^'\n]*)') *$/gm)];
  return new Map(
    found.map(([, exported, name = "", double, single]) => [
      name,
      { value: double ?? single ?? "", isExported: Boolean(exported) },
    ]),
  );
}

function recipeOf(text: string, name: string): { parameters: string; needs: string; body: string } | null {
  const recipes = text.matchAll(/^@?([\w-]+)([^:\n]*):(?!=)(.*)((?:\n(?:[ \t].*)?$)*)/gm);
  const found = [...recipes].find(([, own]) => own === name);
  return found ? { parameters: found[2] ?? "", needs: found[3] ?? "", body: found[4] ?? "" } : null;
}

/** The lines of a recipe and those that it depends on. Null when it takes more than putting strings in place. */
function plainLines(text: string, [name = "", ...given]: string[], depth: number): string | null {
  const recipe = depth < DEEPEST ? recipeOf(text, name) : null;
  if (!recipe || /[(&]/.test(recipe.needs + recipe.parameters)) return null;
  const values = new Map([...variablesOf(text)].map(([key, { value }]) => [key, value]));
  const parameters = [...recipe.parameters.matchAll(/([*+])?([\w-]+)(?:=["']([^"']*)["'])?/g)];
  if (given.length > parameters.length && !parameters.at(-1)?.[1]) return null;
  parameters.forEach(([, many, key = "", usual = ""], index) => {
    values.set(key, (many ? given.slice(index).join(" ") : given[index]) || usual);
  });
  const body = recipe.body
    .replace(/^[ \t]+@?/gm, "")
    .replace(/\{\{ *([\w-]+) *\}\}/g, (all, key) => values.get(key) ?? all);
  const before = (recipe.needs.replace(/#.*/, "").match(/[\w-]+/g) ?? []).map((need) =>
    plainLines(text, [need], depth + 1),
  );
  return body.includes("{{") || before.includes(null) ? null : [...before, body].join("\n");
}
