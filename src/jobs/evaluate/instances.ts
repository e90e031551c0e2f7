import { getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser";
import { z } from "zod";
import { ExplainedError } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import { parseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import type { HiddenTests } from "./grade.js";

/** One task of a file in SWE-bench's format. Any other field, such as `hints_text`, is dropped as it is read. */
export interface Instance {
  id: string;
  /** owner/name */
  repo: string;
  commit: string;
  issue: Issue;
  hidden: HiddenTests | null;
}

interface Entry {
  value: unknown;
  /** Where it starts in the file's text. */
  offset: number;
  /** Its key, when the file is one JSON object keyed by id. */
  key?: string;
}

type Refuse = (offset: number, why: string) => ExplainedError;

const TITLE_LIMIT = 256;

const shaped = (shape: RegExp, error: string): z.ZodString => z.string({ error }).regex(shape, { error });
const optionalText = z.string({ error: "text" }).nullish();
const NAMES = { error: "a list of test names, or a JSON string that holds one" };
const testList = z.preprocess(
  (value) => (typeof value === "string" ? (value.trim() ? (parseJson(value) ?? value) : null) : value),
  z.array(z.string(NAMES), NAMES).nullish(),
);

const rowSchema = z.object({
  instance_id: shaped(
    /^(?!predictions\.jsonl$)\w[\w.+@-]{0,199}$/i,
    "a folder's name, of up to 200 letters, digits and _ . + @ -, such as sympy__sympy-20590",
  ),
  repo: shaped(/^[\w-]+\/(?!\.+$)[\w.-]+$/, "owner/name"),
  base_commit: shaped(/^[0-9a-f]{40}$/i, "a commit's whole hash, of 40 characters"),
  problem_statement: shaped(/\S/, "the issue's text"),
  patch: optionalText,
  test_patch: optionalText,
  test_cmd: optionalText,
  FAIL_TO_PASS: testList,
  PASS_TO_PASS: testList,
});

/** Reads JSON Lines, a JSON array, or a JSON object by id. */
export function parseInstances(name: string, text: string): Instance[] {
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const refuse: Refuse = (offset, why) => new ExplainedError(`${name}, line ${lineAt(offset)}: ${why}`);
  const seen = new Map<string, number>();
  const instances = entriesIn(text, refuse).map((entry) => {
    const instance = toInstance(entry, refuse);
    // Some file systems give ids that differ only in case the same folder.
    const first = seen.get(instance.id.toLowerCase());
    if (first !== undefined)
      throw refuse(
        entry.offset,
        `"instance_id" ${instance.id} is also on line ${lineAt(first)}. Remove or rename one.`,
      );
    seen.set(instance.id.toLowerCase(), entry.offset);
    return instance;
  });
  if (instances.length === 0) throw new ExplainedError(`${name} holds no instance. Give it one JSON object a line.`);
  return instances;
}

function entriesIn(text: string, refuse: Refuse): Entry[] {
  const lines = [...text.matchAll(/\S[^\n]*/g)];
  if (lines.length === 0) return [];
  if (lines.length === 1 || parseJson(lines[0]?.[0] ?? "") === undefined) return entriesInDocument(text, refuse);
  return lines.map(({ 0: line, index: offset }) => {
    const value = parseJson(line);
    if (value === undefined) throw refuse(offset, "this is not valid JSON. Give each instance one whole line.");
    return { value, offset };
  });
}

function entriesInDocument(text: string, refuse: Refuse): Entry[] {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  if (!root || errors[0])
    throw refuse(errors[0]?.offset ?? 0, "this is not valid JSON. Give JSON Lines, an array or an object by id.");
  const entry = (node: Node): Entry => ({ value: getNodeValue(node), offset: node.offset });
  const { type, children = [] } = root;
  if (type === "array") return children.map(entry);
  const members = children.map((property) => property.children as [Node, Node]);
  if (type !== "object" || members.some(([key]) => key.value in rowSchema.shape)) return [entry(root)];
  return members.map(([key, value]) => ({ ...entry(value), key: key.value }));
}

function toInstance({ value, offset, key }: Entry, refuse: Refuse): Instance {
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw refuse(
      offset,
      "this is no instance. Give an object with instance_id, repo, base_commit and problem_statement.",
    );
  const fields: Record<string, unknown> = { instance_id: key, ...value };
  const { data: row, error } = rowSchema.safeParse(fields);
  if (!row) {
    const field = String(error.issues[0]?.path[0]);
    const fault = fields[field] === undefined ? "is missing" : "is not valid";
    throw refuse(offset, `"${field}" ${fault}. It must be ${error.issues[0]?.message}.`);
  }
  if (key !== undefined && key !== row.instance_id)
    throw refuse(offset, `"instance_id" is ${row.instance_id}, under the key ${JSON.stringify(key)}. Make them agree.`);
  return {
    id: row.instance_id,
    repo: row.repo,
    commit: row.base_commit.toLowerCase(),
    issue: issueOf(row.problem_statement),
    hidden: hiddenTestsOf(row),
  };
}

/** The first line is the title. One that is too long for a title stays whole in the body. */
function issueOf(statement: string): Issue {
  const [first = "", ...rest] = statement.trim().split(/\r\n?|\n/);
  const body = (first.length > TITLE_LIMIT ? [first, ...rest] : rest).join("\n");
  return { number: null, title: oneLine(first, TITLE_LIMIT), body, author: null, comments: [] };
}

function hiddenTestsOf(row: z.infer<typeof rowSchema>): HiddenTests | null {
  if (!row.test_patch?.trim() || !row.FAIL_TO_PASS?.length) return null;
  // git refuses a diff whose last newline was trimmed.
  const diff = (text: string): Uint8Array => Buffer.from(text.endsWith("\n") ? text : `${text}\n`);
  return {
    testPatch: diff(row.test_patch),
    realPatch: row.patch?.trim() ? diff(row.patch) : null,
    failToPass: row.FAIL_TO_PASS,
    passToPass: row.PASS_TO_PASS ?? [],
    command: row.test_cmd?.trim() || null,
  };
}
