import { closest } from "fastest-levenshtein";
import type { z } from "zod";
import { oneLine } from "../text.js";
import { nearestKey } from "./keys.js";

/** What is wrong with a setting, and what to write instead. */
export function explain(issue: z.core.$ZodIssue): { path: string[]; message: string }[] {
  const path = issue.path.map(String);
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `"${[...path, key].join(".")}" is not a setting. Did you mean "${nearestKey(path, key)}"?`,
    }));
  }
  return [{ path, message: `"${path.join(".")}" is ${shown(issue.input)}. ${advice(issue)}` }];
}

/** Through an alias, a list or a section can hold itself. */
function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object" && value !== null) return "a section";
  return typeof value === "string" ? JSON.stringify(oneLine(value, 200)) : String(value);
}

function advice(issue: z.core.$ZodIssue): string {
  const orRemove = "or remove it to use the default.";
  switch (issue.code) {
    case "invalid_value": {
      const choices = issue.values.map(String);
      return `Did you mean "${closest(typeof issue.input === "string" ? issue.input.toLowerCase() : "", choices)}"? The choices are ${choices.join(", ")}.`;
    }
    case "too_small":
      if (issue.origin === "string") return `Give it a value, ${orRemove}`;
      return `Set it to ${issue.inclusive ? `${issue.minimum} or more` : `more than ${issue.minimum}`}, ${orRemove}`;
    case "too_big":
      return `Set it to ${issue.maximum} or less, ${orRemove}`;
    case "invalid_type":
      return `Set it to ${TYPE_NAMES[issue.expected] ?? issue.expected}, ${orRemove}`;
    case "invalid_key":
      return `Use ${issue.issues[0]?.message.replace(/^expected /, "")}.`;
    default:
      return `Set it to ${issue.message.replace(/^expected /, "")}, ${orRemove}`;
  }
}

const TYPE_NAMES: Record<string, string> = {
  number: "a plain number such as 2 or 0.5",
  int: "a whole number",
  string: "text",
  boolean: "true or false",
  object: 'indented "key: value" lines',
  record: 'indented "key: value" lines',
};
