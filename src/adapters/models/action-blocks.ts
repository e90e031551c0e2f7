import { parseJson } from "../../core/json.js";
import type { ToolCall, ToolSpec } from "../../core/ports/model.js";
import { isObject, type Json } from "./json.js";

type Action = Omit<ToolCall, "id">;

/** Arguments that hold lines of a file, and so keep their last line break. */
const FILE_TEXT = new Set(["search", "replace"]);

/** The calls that a reply makes in the format of prompts/text-actions.md. */
export function parseActions(reply: string, tools: ToolSpec[]): Action[] {
  const spoken = reply.replace(/^\s*<think>.*?(<\/think>|$)/s, "");
  return fencedBlocks(spoken.split(/\r?\n/)).flatMap(({ label, body }) => {
    const json = parseJson(body);
    const tool = tools.find(({ name }) => name === label);
    if (tool) return { name: tool.name, arguments: isObject(json) ? body : argumentsOf(body, tool) };
    if (!isObject(json) || !isObject(json.arguments)) return [];
    const named = tools.find(({ name }) => name === json.name);
    return named ? { name: named.name, arguments: JSON.stringify(json.arguments) } : [];
  });
}

/** None at all when one is left open: the reply is then not what its writer meant. */
function fencedBlocks(lines: string[]): { label: string; body: string }[] {
  const blocks = [];
  for (let start = 0; start < lines.length; start++) {
    const [, indent = "", fence, label = ""] = /^( *)(`{3,}) *([\w-]*)[^`]*$/.exec(lines[start] ?? "") ?? [];
    if (!fence) continue;
    let end = start + 1;
    while (end < lines.length && !closes(lines[end] ?? "", fence)) end = endOfQuotedText(lines, end, label) + 1;
    if (end >= lines.length) return [];
    const body = lines
      .slice(start + 1, end)
      .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
    blocks.push({ label, body: body.join("\n") });
    start = end;
  }
  return blocks;
}

function closes(line: string, fence: string): boolean {
  return /^\s*`+\s*$/.test(line) && line.includes(fence);
}

/** A fence inside a here-document or a tagged argument is content. Returns `at` when neither starts on that line. */
function endOfQuotedText(lines: string[], at: number, label: string): number {
  const opener = label === "bash" ? /(?<!<)<<-? *['"\\]?([A-Za-z_]\w*)/ : /^\s*<(\w+)>/;
  const word = opener.exec(lines[at] ?? "")?.[1];
  if (!word) return at;
  const length = lines
    .slice(at)
    .findIndex((line) => (label === "bash" ? line.trim() === word : line.includes(`</${word}>`)));
  return at + Math.max(length, 0);
}

/** A body in no known form is passed on as it is, so that the model is told that it does not parse. */
function argumentsOf(body: string, tool: ToolSpec): string {
  const properties = isObject(tool.parameters.properties) ? tool.parameters.properties : {};
  const isTagged = Object.keys(properties).some((name) => body.trimStart().startsWith(`<${name}>`));
  if (!isTagged) return tool.name === "bash" ? JSON.stringify({ command: body }) : body;
  const values: Json = {};
  for (const [, name = "", value = ""] of body.matchAll(/<(\w+)>(.*?)<\/\1>(?=\s*(?:<\w+>|$))/gs)) {
    // A repeated argument is two calls in one block; keeping either would silently lose the other.
    if (Object.hasOwn(values, name)) return body;
    values[name] = FILE_TEXT.has(name) ? value.replace(/^\n/, "") : typedValue(value.trim(), properties[name]);
  }
  return JSON.stringify(values);
}

function typedValue(text: string, schema: unknown): unknown {
  const options = isObject(schema) ? [schema.anyOf ?? schema].flat() : [];
  const isText = options.some((option) => isObject(option) && [option.type].flat().includes("string"));
  return isText ? text : (parseJson(text) ?? text);
}
