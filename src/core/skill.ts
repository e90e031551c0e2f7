import { posix } from "node:path";
import { closest } from "fastest-levenshtein";
import picomatch from "picomatch";
import { parse } from "yaml";
import { z } from "zod";
import { messageOf } from "./errors.js";
import { code } from "./markdown/safe.js";
import { oneLine, textOf } from "./text.js";

/** A maintainers' Markdown file: guidance for the agents, or a role's prompt. */
export interface Skill {
  path: string;
  name: string;
  description: string;
  text: string;
  keywords: string[];
  paths: string[];
  /** A role that has a seat in the review. */
  review: boolean;
}

/** `fault` is Markdown: the cause and the next step. */
export type ParsedSkill = { kind: "skill"; skill: Skill } | { kind: "fault"; fault: string };

const WORDS = "must be a list, or text with commas between its items";
/** A comma inside braces belongs to a glob. */
const list = z
  .union([z.string().transform((text) => text.split(/,(?![^{]*\})/)), z.array(z.string())], { error: WORDS })
  .transform((items) => items.map((item) => item.trim()).filter(Boolean))
  .default([]);
const line = z.string({ error: "must be text" }).default("");

const frontMatter = z.strictObject(
  {
    name: line,
    description: line,
    keywords: list,
    paths: list,
    review: z.stringbool({ error: "must be true or false" }).default(false),
  },
  { error: "must be lines of the form `key: value`" },
);

const FRONT_MATTER = /^---[ \t]*\n(?<yaml>.*?)^---[ \t]*$(?<body>.*)/ms;

export function parseSkill(path: string, content: Uint8Array): ParsedSkill {
  const fault = (text: string): ParsedSkill => ({ kind: "fault", fault: text });
  const whole = textOf(content).replace(/\r\n?/g, "\n").trim();
  if (/[\0\uFFFD]/.test(whole)) return fault("It is not UTF-8 text. Save it as UTF-8.");
  if (/^```.*\n---/.test(whole)) return fault("It is wrapped in a code fence. Remove its first and last lines.");
  const parts = whole.startsWith("---") ? FRONT_MATTER.exec(whole) : { index: 0, groups: { yaml: "", body: whole } };
  if (parts?.index !== 0) return fault("Its front matter must lie between two lines of just `---`.");

  let settings: unknown;
  try {
    // Every value is read as text, so that a keyword such as 404 stays one.
    settings = parse(parts.groups?.yaml ?? "", { schema: "failsafe", prettyErrors: false, logLevel: "error" });
  } catch (error) {
    const advice = "Put quotes around a value that starts with `*` or holds `: `.";
    return fault(`Its front matter is not valid YAML: ${code(messageOf(error))}. ${advice}`);
  }
  const parsed = frontMatter.safeParse(settings || {});
  if (!parsed.success) return fault(parsed.error.issues.map(explain).join(" "));

  const text = parts.groups?.body?.trim();
  if (!text) return fault("It has no text for the agents to read.");
  const name = oneLine(parsed.data.name || posix.parse(path).name, 40)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-");
  return {
    kind: "skill",
    skill: { ...parsed.data, path, name, description: oneLine(parsed.data.description || text, 300), text },
  };
}

function explain(issue: z.core.$ZodIssue): string {
  if (issue.code !== "unrecognized_keys")
    return `${issue.path[0] ? code(String(issue.path[0])) : "Its front matter"} ${issue.message}.`;
  const [key = ""] = issue.keys;
  const nearest = closest(key.toLowerCase(), Object.keys(frontMatter.shape));
  return `${code(key)} is not a key of its front matter. Did you mean ${code(nearest)}?`;
}

/** With no condition it always is; otherwise one keyword in the issue, or one glob on the files, is enough. */
export function isRelevant({ keywords, paths }: Skill, issue: string, files: string[]): boolean {
  if (keywords.length + paths.length === 0) return true;
  const lower = issue.toLowerCase();
  // A keyword must start a word, so that `cart` finds "carts" and `ui` does not find "build".
  const isMentioned = (keyword: string): boolean =>
    new RegExp(`(?<![a-z0-9])${keyword.toLowerCase().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}`).test(lower);
  // As in .gitignore, a folder stands for all in it, and a bare name for any file or folder of that name.
  const globs = paths.flatMap((path) => {
    const glob = path.replace(/\/+$/, "");
    const rooted = posix.join(glob.includes("/") ? "." : "**", glob);
    return [rooted, `${rooted}/**`];
  });
  return keywords.some(isMentioned) || files.some((file) => picomatch.isMatch(file, globs, { dot: true }));
}
