import type { Syntax } from "../ports/syntax.js";
import { repositoryPath } from "../repository-path.js";
import { applyStep, type Edit, type EditRefusal, refuse, syntaxWarning } from "./apply.js";
import { afterEdit, type Window } from "./windows.js";

/**
 * All of the edits, in order, or none. `files` holds the files that changed, and `warnings` doubts about their syntax.
 * Given `shown`, each search must lie in one of those windows, or in a file that an earlier edit made.
 */
export async function applyEdits(
  edits: Edit[],
  read: (path: string) => Promise<Uint8Array | null>,
  syntax: Syntax,
  shown?: Window[],
): Promise<{ kind: "applied"; files: Map<string, Uint8Array>; warnings: string[] } | EditRefusal> {
  const originals = new Map<string, Uint8Array | null>();
  const files = new Map<string, Uint8Array>();
  const seen = new Set<string>();
  let windows = shown;
  for (const edit of edits) {
    const path = repositoryPath(edit.path);
    if (!path)
      return refuse(`${edit.path} cannot be edited. Give a file's path from the repository's root, outside .git.`);
    // Models often state a block while reasoning, and again as their answer.
    const identity = JSON.stringify([path, edit.search, edit.replace]);
    if (seen.has(identity)) continue;
    seen.add(identity);
    if (!originals.has(path)) originals.set(path, await read(path));
    const before = files.get(path) ?? originals.get(path) ?? null;
    const result = await applyStep({
      edit: { ...edit, path },
      content: before,
      windows: windows?.filter((window) => window.path === path),
    });
    if (result.kind === "refused") return result;
    windows &&= afterEdit(windows, { path, line: result.line, before, after: result.content });
    files.set(path, result.content);
  }
  const warnings: string[] = [];
  for (const [path, content] of files) {
    const original = originals.get(path) ?? null;
    if (original && Buffer.compare(original, content) === 0) files.delete(path);
    const warning = files.has(path) && (await syntaxWarning(path, original, content, syntax));
    if (warning) warnings.push(warning);
  }
  return files.size > 0 ? { kind: "applied", files, warnings } : refuse("These edits change nothing. Make a change.");
}
