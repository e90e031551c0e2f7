import { data, Evaluator, Lexer, Parser } from "@actions/expressions";

/** What an expression may read, by the name of each context. */
export type Contexts = Record<string, unknown>;

/** Stands in for what only GitHub could say. A shell takes it for a variable, so its command is known to be unfinished. */
export const UNKNOWN = "$GITHUB_UNKNOWN";

const NAMES = ["github", "env", "vars", "job", "steps", "runner", "secrets", "strategy", "matrix", "needs", "inputs"];
const STATUS = { success: true, always: true, failure: false, cancelled: false };
const FUNCTIONS = [
  ...Object.entries(STATUS).map(([name, value]) => ({ name, result: new data.BooleanData(value) })),
  { name: "hashfiles", result: new data.StringData("hash") },
].map(({ name, result }) => ({ name, minArgs: 0, maxArgs: 255, call: () => result }));
const EXPRESSION = /\$\{\{(.*?)\}\}/gs;
/** What other steps and jobs found out as they ran. */
const RESULTS = /\b(steps|needs)\s*[.[]/;

/** Workflows are read as for a pull request, since that is when a project tests and does not publish. */
export function pullRequestContexts(repository: string): Contexts {
  return {
    github: {
      event_name: "pull_request",
      ref: "refs/pull/1/merge",
      ref_type: "branch",
      repository,
      repository_owner: repository.split("/")[0],
      workspace: "$ROOT",
      event: { pull_request: { draft: false } },
    },
    runner: { os: "Linux", arch: "X64", temp: "$HOME", workspace: "$HOME" },
  };
}

/** Undefined for an expression that cannot be evaluated. */
function evaluate(expression: string, contexts: Contexts): unknown {
  try {
    const tree = new Parser(new Lexer(expression).lex().tokens, NAMES, FUNCTIONS).parse();
    const all = { ...Object.fromEntries(NAMES.map((name) => [name, {}])), ...contexts };
    const functions = new Map(FUNCTIONS.map((each) => [each.name, each]));
    const result = new Evaluator(tree, JSON.parse(JSON.stringify(all), data.reviver), functions).evaluate();
    return JSON.parse(JSON.stringify(result, data.replacer));
  } catch {
    return undefined;
  }
}

export function usesSecrets(value: unknown): boolean {
  return [...JSON.stringify(value ?? "").matchAll(EXPRESSION)].some(([text]) => /\bsecrets\b|github\.token/.test(text));
}

export function interpolate(text: string, contexts: Contexts): string {
  return text.replace(EXPRESSION, (_, expression: string) => {
    const value = evaluate(expression, contexts);
    if (value === null && !RESULTS.test(expression) && !/\b(github|secrets|vars)\b/.test(expression)) return "";
    return value === null || value === undefined || typeof value === "object" ? UNKNOWN : String(value);
  });
}

/** A value that is one expression keeps that expression's type, as a matrix from `fromJSON` must. */
export function resolved(value: unknown, contexts: Contexts): unknown {
  if (typeof value !== "string") return value;
  const [, whole] = /^\s*\$\{\{((?:(?!\}\}).)*)\}\}\s*$/s.exec(value) ?? [];
  return whole === undefined ? interpolate(value, contexts) : evaluate(whole, contexts);
}

/** Whether an `if` lets its step or job run. */
export function holds(condition: string | undefined, contexts: Contexts): boolean {
  if (condition === undefined) return true;
  // A result or a repository's name usually guards ordinary work, from a cache hit, an unrelated change or a fork.
  const isGuard = RESULTS.test(condition) || /github\.repository/.test(condition);
  if (isGuard && !/fail|cancel|refs\/|github\.ref|matrix\.|runner\./i.test(condition)) return true;
  return Boolean(evaluate(condition.replace(/\$\{\{|\}\}/g, ""), contexts));
}
