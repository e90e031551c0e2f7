import { closest, distance } from "fastest-levenshtein";
import picomatch from "picomatch";
import type { z } from "zod";
import { VARIABLES, type VariableDeclaration } from "./config/variables.js";
import { ExplainedError, messageOf } from "./errors.js";

/** The operator's environment variables. */
export type Variables = Record<string, string | undefined>;

export function listed(value = ""): string[] {
  return value.split(/[\s,]+/).filter(Boolean);
}

export function matches(name: string, glob: string): boolean {
  return glob === "*" || picomatch.isMatch(name, glob, { bash: true, dot: true, nocase: true });
}

/** Whether a name matches one of a list of globs. With no list, every name does. */
export function allowList(value: string | undefined): (name: string) => boolean {
  const globs = listed(value);
  return (name) => globs.length === 0 || globs.some((glob) => matches(name, glob));
}

export type VariableName = keyof typeof VARIABLES;

type Declared<Name extends VariableName> = (typeof VARIABLES)[Name];
type Value<Name extends VariableName> =
  z.output<Declared<Name>["form"]> | (Declared<Name> extends { default: string } ? never : undefined);

const DECLARED: [string, VariableDeclaration][] = Object.entries(VARIABLES);

/** The variables that hold Fix-Me's own secrets. */
export const OWN_CREDENTIALS = DECLARED.flatMap(([name, { isSecret }]) => (isSecret ? name : []));

/** A variable's checked value, or its default. A blank one counts as unset. */
export function variable<Name extends VariableName>(env: Variables, name: Name): Value<Name> {
  return parse(env, name, VARIABLES[name]) as Value<Name>;
}

/** Throws one error that names every wrong value among the variables whose names begin with `prefix`. */
export function checkVariables(env: Variables, prefix = ""): void {
  const faults = DECLARED.filter(([name]) => name.startsWith(prefix)).flatMap(([name, declaration]) => {
    try {
      parse(env, name, declaration);
      return [];
    } catch (error) {
      return messageOf(error);
    }
  });
  if (faults.length > 0) throw new ExplainedError(faults.join("\n"));
}

/** A warning for each name that is nearly one of Fix-Me's: a mistyped ceiling would otherwise pass for no ceiling. */
export function mistypedVariables(env: Variables): string[] {
  const known = Object.keys(VARIABLES);
  return Object.keys(env)
    .filter((name) => /^FIX_?ME_/.test(name) && env[name] && !known.includes(name))
    .map((name) => ({ name, nearest: closest(name, known) }))
    .filter(({ name, nearest }) => distance(name, nearest) <= 2)
    .map(({ name, nearest }) => `${name} is set, but Fix-Me reads no such variable. Did you mean ${nearest}?`);
}

function parse(env: Variables, name: string, { form, default: usual, isSecret }: VariableDeclaration): unknown {
  const text = env[name]?.trim() || usual;
  if (text === undefined) return undefined;
  const parsed = form.safeParse(text);
  if (parsed.success) return parsed.data;
  // A key that was pasted into the wrong variable must not be printed.
  const mayHoldSecret = isSecret || /^LLM_|_URL$/.test(name);
  const fault = mayHoldSecret ? "is not valid" : `is "${text}"`;
  throw new ExplainedError(
    `${name} ${fault}. Set it to ${form.description}, or unset it${usual ? ` for ${usual}` : ""}.`,
  );
}
