import picomatch from "picomatch";
import { ExplainedError } from "./errors.js";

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

export function positiveNumber(env: Variables, name: string, fallback: number): number {
  const value = Number(env[name] || fallback);
  if (Number.isFinite(value) && value > 0) return value;
  throw new ExplainedError(`${name} is "${env[name]}". Set it to a number above 0, or unset it to use ${fallback}.`);
}

export function wholeNumber(env: Variables, name: string, fallback: number, least: number): number {
  const value = Number(env[name] || fallback);
  if (Number.isInteger(value) && value >= least) return value;
  throw new ExplainedError(
    `${name} is "${env[name]}". Set it to a whole number of ${least} or more, or unset it for ${fallback}.`,
  );
}
