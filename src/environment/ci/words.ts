import { posix } from "node:path";
import type { SyntaxNode } from "../../core/ports/syntax.js";
import { quoted, type Word } from "../../ecosystems/ci-job.js";
import { UNKNOWN } from "./expressions.js";

/** What is known of a shell at one point of a script. */
export interface Shell {
  /** From the repository's root. Null after a `cd` that could not be followed. */
  folder: string | null;
  /** A value is null when only running could tell. */
  variables: Map<string, string | null>;
  exported: Set<string>;
  /** `$0` and the arguments. */
  parameters: Word[];
}

const RUNNER: Record<string, string> = {
  CI: "true",
  GITHUB_ACTIONS: "true",
  GITHUB_WORKSPACE: "$ROOT",
  RUNNER_OS: "Linux",
  RUNNER_TEMP: "$HOME",
  ROOT: "$ROOT",
  HOME: "$HOME",
  PATH: "$PATH",
};

function variable(name: string, shell: Shell): string | null {
  if (/^\d$/.test(name))
    return shell.parameters.length > Number(name) ? (shell.parameters[Number(name)]?.value ?? null) : "";
  if (name === "BASH_SOURCE" || name === "BASH_SOURCE[0]") return variable("0", shell);
  if (name === "PWD") return shell.folder && posix.join("$ROOT", shell.folder);
  const value = shell.variables.get(name);
  if (value !== undefined) return value;
  return RUNNER[name] ?? (/^(GITHUB_|RUNNER_|TMPDIR$|USER$|\W)/.test(name) ? null : "");
}

/** The text that a node stands for. Null when only running could tell. */
export function textOfNode(node: SyntaxNode, shell: Shell): string | null {
  const text = expand(node, shell);
  return text?.includes(UNKNOWN) ? null : text;
}

function expand(node: SyntaxNode, shell: Shell): string | null {
  switch (node.type) {
    case "raw_string":
      return node.text.slice(1, -1);
    case "string_content":
      return node.text.replace(/\\\n/g, "").replace(/\\([$`"\\])/g, "$1");
    case '"':
      return "";
    case "string":
    case "command_name":
    case "concatenation":
      return joined(node, shell);
    case "simple_expansion":
      return node.text.replace(/\S+/, "") + (variable(node.text.trim().slice(1), shell) ?? UNKNOWN);
    case "expansion": {
      const [, name, fallback] = /^\$\{([\w[\]]+)(?::?-([^$"'`]*))?\}$/.exec(node.text.trim()) ?? [];
      const value = name ? variable(name, shell) : null;
      return node.text.replace(/\S.*/s, "") + ((value === "" ? (fallback ?? "") : value) ?? UNKNOWN);
    }
    case "command_substitution":
      return substituted(node, shell);
    default:
      return node.children.length === 0 ? node.text.replace(/^~(?=\/|$)/, "$$HOME").replace(/\\(.)/gs, "$1") : null;
  }
}

function joined(node: SyntaxNode, shell: Shell): string | null {
  let text = "";
  let end = node.start;
  for (const child of node.children) {
    const part = expand(child, shell);
    if (part === null) return null;
    // The grammar gives the spaces and line ends between a string's parts to none of them.
    text +=
      node.text.slice(end - node.start, child.start - node.start) +
      (child.type === '"' ? child.text.slice(0, -1) : part);
    end = child.start + child.text.length;
  }
  return text;
}

/** Scripts find the repository with `$(dirname "$0")` and `$(pwd)`. Any other command would have to be run. */
function substituted(node: SyntaxNode, shell: Shell): string | null {
  const command = node.children.length === 3 ? node.children[1] : undefined;
  const [program, path] = command?.type === "command" ? command.children.map((each) => expand(each, shell)) : [];
  if (program === "pwd") return variable("PWD", shell);
  return program === "dirname" && path ? posix.dirname(path) : null;
}

/** The words that one argument becomes. */
export function wordsOfNode(node: SyntaxNode, shell: Shell): Word[] {
  if (/^"?\$\{?[@*]\}?"?$/.test(node.text)) return shell.parameters.slice(1);
  const value = textOfNode(node, shell);
  if (value === null) return [{ value, text: node.text }];
  const inner = node.type === "command_name" ? (node.children[0] ?? node) : node;
  const parts = inner.type === "concatenation" ? inner.children : [inner];
  if (parts.some(({ type }) => type.endsWith("string"))) {
    const isGlob = parts.some(({ type, text }) => type === "word" && text.includes("*"));
    return [wordOf(value, shell.folder, isGlob)];
  }
  const values = parts.some(({ type }) => type.endsWith("expansion")) ? value.split(/\s+/).filter(Boolean) : [value];
  return values.map((each) => wordOf(each, shell.folder, !node.text.includes("\\")));
}

/** A path inside the repository is made relative, so that it holds in any sandbox. */
export function wordOf(given: string, folder: string | null, isGlob = false): Word {
  const inRoot = /^\$ROOT(\/.*)?$/.exec(given);
  const relative = inRoot && posix.relative(`/${folder ?? "."}`, inRoot[1] ?? "/");
  const value =
    relative === null ? given : relative === "" || relative.startsWith("..") ? relative || "." : `./${relative}`;
  const isPlain = /^[\w@%+:,./=-]+$/.test(value) || (isGlob && /^[\w@%+:,./=*?{}[\]-]+$/.test(value));
  return { value, text: isPlain ? value : quoted(value, folder) };
}
