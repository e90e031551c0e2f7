import { posix } from "node:path";
import type { Syntax, SyntaxNode } from "../../core/ports/syntax.js";
import type { Word } from "../../ecosystems/ci-job.js";
import type { Folder } from "../../ecosystems/folder.js";
import { type Shell, textOfNode, wordsOfNode } from "./words.js";

/** A simple command that a script would run. */
export interface ScriptCommand {
  words: Word[];
  folder: string;
  env: Record<string, string>;
  /** False when it cannot be run apart from its script: it is in a loop or a pipe, or its folder is not known. */
  standsAlone: boolean;
  writesFile: boolean;
  inBackground: boolean;
}

export interface ReadScript {
  commands: ScriptCommand[];
  /** What it gives to later steps, through `$GITHUB_ENV` and `$GITHUB_PATH`. */
  forLaterSteps: Record<string, string>;
}

type Setting = Pick<ScriptCommand, "standsAlone" | "writesFile" | "inBackground">;

const SHELLS_OWN = /^(set|unset|shift|trap|true|false|:|return|source|\.|shopt|umask|ulimit|wait|hash|read)$/;
/** What follows these in a pipe only shows their output another way. */
const SHOWS_OUTPUT = /^(tee|cat|tail|head|tap-\w+|faucet|gotestfmt|tparse|go-junit-report)\b/;

/**
 * Follows a Bash script as far as its text decides: variables, `cd`, and conditions on strings and tracked files. It
 * runs nothing. Null when the script does not parse.
 */
export async function readScript(
  script: string,
  start: Shell,
  { root, syntax }: { root: Folder; syntax: Pick<Syntax, "shellTree"> },
): Promise<ReadScript | null> {
  const tree = await syntax.shellTree(script);
  if (!tree?.isSound) return null;
  const read: ReadScript = { commands: [], forLaterSteps: {} };
  const functions = new Set<string>();
  let hasExited = false;

  function visitAll(nodes: SyntaxNode[], shell: Shell, setting: Setting): void {
    nodes.forEach((node, index) => {
      if (!hasExited) visit(node, shell, nodes[index + 1]?.type === "&" ? { ...setting, inBackground: true } : setting);
    });
  }

  function visit(node: SyntaxNode, shell: Shell, setting: Setting): void {
    const { type, children } = node;
    const unsure = { ...setting, standsAlone: false };
    if (type === "command") command(node, shell, setting);
    else if (type === "variable_assignment") assign(node, shell, setting);
    else if (type === "declaration_command") declare(node, shell, setting);
    else if (type === "subshell") visitAll(children, copyOf(shell), setting);
    else if (type === "list") list(node, shell, setting);
    else if (type === "if_statement" || type === "elif_clause") branch(children.slice(1), shell, setting);
    else if (type === "redirected_statement") redirected(node, shell, setting);
    else if (type === "pipeline" && children.slice(2).every(({ text }) => text === "|" || SHOWS_OUTPUT.test(text)))
      visitAll(children.slice(0, 1), shell, setting);
    else if (/^(program|compound_statement|else_clause|variable_assignments)$/.test(type))
      visitAll(children, shell, setting);
    else {
      if (type === "function_definition") functions.add(children.find((each) => each.type === "word")?.text ?? "");
      visitAll(children, shell, unsure);
    }
  }

  function list({ children: [left, operator, ...right] }: SyntaxNode, shell: Shell, setting: Setting): void {
    if (!left) return;
    if (conditionWords(left, shell)) {
      const isTrue = decide(left, shell, root);
      if (isTrue === null) visitAll(right, shell, { ...setting, standsAlone: false });
      else if (isTrue === (operator?.type === "&&")) visitAll(right, shell, setting);
      return;
    }
    // What follows `||` is for a failure.
    visitAll(operator?.type === "&&" ? [left, ...right] : [left], shell, setting);
  }

  function branch(nodes: SyntaxNode[], shell: Shell, setting: Setting): void {
    const [condition] = nodes;
    const body = nodes.slice(nodes.findIndex(({ type }) => type === "then") + 1);
    const others = body.filter(({ type }) => type === "elif_clause" || type === "else_clause");
    const isTrue = condition ? decide(condition, shell, root) : null;
    if (isTrue === null) visitAll(nodes, shell, { ...setting, standsAlone: false });
    else if (isTrue)
      visitAll(
        body.filter((node) => !others.includes(node)),
        shell,
        setting,
      );
    else if (others[0]?.type === "elif_clause")
      branch([...others[0].children.slice(1), ...others.slice(1)], shell, setting);
    else visitAll(others, shell, setting);
  }

  function redirected({ children: [body, ...redirects] }: SyntaxNode, shell: Shell, setting: Setting): void {
    if (!body) return;
    const target = /GITHUB_([A-Z_]+)/.exec(redirects.map(({ text }) => text).join(" "))?.[1];
    const isHarmless = redirects.every(({ text }) => /^[\d&]?>+ *(&\d|\/dev\/\w+)$/.test(text));
    // The grammar puts a redirection around the whole of `a && b > file`.
    if (body.type === "list") {
      const last = body.children
        .slice(-1)
        .map((each) => ({ ...body, type: "redirected_statement", children: [each, ...redirects] }));
      list({ ...body, children: [...body.children.slice(0, -1), ...last] }, shell, setting);
    } else if (target === undefined) {
      const writesFile = redirects.some(({ text }) => text.includes(">"));
      visit(body, shell, isHarmless ? setting : { ...setting, standsAlone: false, writesFile });
    } else if (setting.standsAlone && body.type === "command" && body.children[0]?.text === "echo") {
      const parts = body.children.slice(1).map((each) => textOfNode(each, shell));
      const line = parts.includes(null) ? "" : parts.join(" ");
      const [, name, value = ""] = /^(\w+)=(.*)$/.exec(line) ?? [];
      if (target === "ENV" && name) read.forLaterSteps[name] = value;
      if (target === "PATH" && line)
        read.forLaterSteps.PATH = `${line}:${read.forLaterSteps.PATH ?? shell.variables.get("PATH") ?? "$PATH"}`;
    }
  }

  function assign({ children: [name, operator, value] }: SyntaxNode, shell: Shell, { standsAlone }: Setting): void {
    const text = value ? textOfNode(value, shell) : "";
    if (name) shell.variables.set(name.text, standsAlone && operator?.text === "=" ? text : null);
  }

  function declare({ children: [keyword, ...rest] }: SyntaxNode, shell: Shell, setting: Setting): void {
    for (const node of rest) {
      if (node.type === "variable_assignment") assign(node, shell, setting);
      if (keyword?.text === "export") shell.exported.add(node.children[0]?.text ?? node.text);
    }
  }

  function command({ children }: SyntaxNode, shell: Shell, setting: Setting): void {
    const own = copyOf(shell);
    const words: Word[] = [];
    for (const child of children) {
      if (child.type !== "variable_assignment") words.push(...wordsOfNode(child, shell));
      else {
        assign(child, own, { ...setting, standsAlone: true });
        own.exported.add(child.children[0]?.text ?? "");
      }
    }
    const [program, target] = words.map(({ value }) => value).filter((value) => value !== "--");
    if (program === "cd" || program === "pushd" || program === "popd") {
      const to = program === "popd" || target === "-" ? shell.variables.get("OLDPWD") : target;
      shell.variables.set("OLDPWD", shell.folder && posix.join("$ROOT", shell.folder));
      shell.folder = to && setting.standsAlone ? pathFrom(shell.folder, to) : null;
    } else if (program === "exit") hasExited = setting.standsAlone;
    else if (words.length > 0 && !SHELLS_OWN.test(program ?? "")) {
      const standsAlone = setting.standsAlone && shell.folder !== null && !functions.has(program ?? "");
      read.commands.push({ ...setting, standsAlone, words, folder: shell.folder ?? ".", env: envOf(own) });
    }
  }

  visit(tree.root, copyOf(start), { standsAlone: true, writesFile: false, inBackground: false });
  return read;
}

function copyOf(shell: Shell): Shell {
  return { ...shell, variables: new Map(shell.variables), exported: new Set(shell.exported) };
}

function envOf({ variables, exported }: Shell): Record<string, string> {
  return Object.fromEntries(
    [...variables].flatMap(([name, value]) => (exported.has(name) && value !== null ? [[name, value]] : [])),
  );
}

/** From the repository's root. Null for a path outside it. */
export function pathFrom(folder: string | null, path: string): string | null {
  const [from, rest] = path.startsWith("$ROOT") ? [".", `.${path.slice("$ROOT".length)}`] : [folder, path];
  if (from === null || /^[/$]/.test(rest)) return null;
  const joined = posix.join(from, rest, ".");
  return joined.startsWith("..") ? null : joined;
}

/** The operands and operators of `[ … ]`, `[[ … ]]` or `test …`. Undefined for any other command. */
function conditionWords(node: SyntaxNode, shell: Shell): (string | null)[] | undefined {
  const flat = (each: SyntaxNode): (string | null)[] =>
    /^(unary|binary)_expression$/.test(each.type) ? each.children.flatMap(flat) : [textOfNode(each, shell)];
  if (node.type === "test_command") return node.children.slice(1, -1).flatMap(flat);
  return node.type === "command" && node.children[0]?.text === "test"
    ? node.children.slice(1).flatMap(flat)
    : undefined;
}

/** Null when only running could tell. */
function decide(node: SyntaxNode, shell: Shell, root: Folder): boolean | null {
  const all = conditionWords(node, shell);
  const words = all?.filter((word) => word !== null) ?? [];
  if (!all || words.length < all.length) return null;
  const isNegated = words[0] === "!";
  const [first = "", second = "", third = "", ...more] = words.slice(Number(isNegated));
  const path = pathFrom(shell.folder, second);
  const isEqual = third.endsWith("*") ? first.startsWith(third.slice(0, -1)) : first === third;
  const unary: Record<string, boolean | null> = {
    "-z": second === "",
    "-n": second !== "",
    "-f": path === null ? null : root.has(path),
    "-d": path === null ? null : root.paths.some((each) => each.startsWith(`${path}/`)),
  };
  const binary: Record<string, boolean> = { "=": isEqual, "==": isEqual, "!=": !isEqual };
  const result = more.length > 0 ? null : (binary[second] ?? (third === "" ? unary[first] : null) ?? null);
  return result === null ? null : result !== isNegated;
}
