import { parseArgs } from "node:util";
import type { ConfigLayer } from "./config/file.js";

export type Command =
  /** `settings` are the command's options, which override the settings files. */
  { kind: "retry"; base: string | null; settings: ConfigLayer } | { kind: "mistyped" };

export const USAGE = "/fix-me retry [--budget USD] [--base BRANCH]";

/** The first line of a comment, when it is addressed to Fix-Me. */
export function commandLineOf(comment: string): string | null {
  return /^\/fix-me(?![\w-]).{0,500}/i.exec(comment.trimStart())?.[0].trim() ?? null;
}

export function parseCommand(line: string): Command {
  // Phones turn two hyphens into a dash.
  const args = line
    .replace(/(?<=\s)[–—]/g, "--")
    .split(/\s+/)
    .slice(1);
  const { values, positionals } = parseArgs({
    args,
    strict: false,
    options: { budget: { type: "string" }, base: { type: "string" } },
  });
  const { budget, base = null, ...unknown } = values;
  const isAmount = budget === undefined || /^\$?(\d+\.?\d*|\.\d+)$/.test(String(budget));
  if (
    positionals.join().toLowerCase() !== "retry" ||
    Object.keys(unknown).length > 0 ||
    !isAmount ||
    typeof base === "boolean" ||
    base === ""
  ) {
    return { kind: "mistyped" };
  }
  const settings = {
    ...(budget !== undefined && { budget: { usd_per_issue: Number(String(budget).replace("$", "")) } }),
    ...(base !== null && { base_branch: base }),
  };
  return { kind: "retry", base, settings };
}
