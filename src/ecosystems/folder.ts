import { posix } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { type ParseError, parse as parseJsonc, printParseErrorCode } from "jsonc-parser";
import picomatch from "picomatch";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { messageOf } from "../core/errors.js";
import type { Repository, TreeEntry } from "../core/ports/repository.js";
import { SUBMODULE_MODE } from "../core/ports/repository.js";

const MAX_BYTES = 1024 * 1024;
const MAX_SAMPLED_FILES = 300;

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
  return value;
}

const parsers = {
  json: parseJson,
  toml: (text: string): unknown => parseToml(text),
  yaml: (text: string): unknown => parseYaml(text),
  xml: (text: string): unknown => new XMLParser({ parseTagValue: false }).parse(text, true),
};

function decode(content: Uint8Array): string {
  return new TextDecoder().decode(content).replaceAll("\r\n", "\n");
}

/** The files under one folder of a commit. Paths are relative to the folder. */
export class Folder {
  /** What a maintainer should know about these files, as Markdown. */
  readonly notes = new Set<string>();

  private constructor(
    private readonly repository: Repository,
    private readonly entries: Map<string, TreeEntry>,
    /** From the repository's root, which is ".". */
    readonly path: string,
  ) {}

  static async root(repository: Repository, commit: string): Promise<Folder> {
    const files = (await repository.listFiles(commit)).filter((entry) => entry.mode !== SUBMODULE_MODE);
    return new Folder(repository, new Map(files.map((entry) => [entry.path, entry])), ".");
  }

  within(folder: string): Folder {
    const prefix = folder === "." ? "" : `${folder}/`;
    const entries = [...this.entries].filter(([path]) => path.startsWith(prefix));
    const renamed = new Map(entries.map(([path, entry]) => [path.slice(prefix.length), entry]));
    return new Folder(this.repository, renamed, this.fromRoot(folder));
  }

  /** The same folder, less these folders inside it, which are named from the repository's root. */
  without(folders: string[]): Folder {
    if (folders.length === 0) return this;
    const prefixes = folders.map((folder) => `${posix.relative(`/${this.path}`, `/${folder}`)}/`);
    const entries = [...this.entries].filter(([path]) => !prefixes.some((prefix) => path.startsWith(prefix)));
    return new Folder(this.repository, new Map(entries), this.path);
  }

  get paths(): string[] {
    return [...this.entries.keys()];
  }

  fromRoot(path: string): string {
    return posix.join(this.path, path);
  }

  /** An absolute path, as the value of a plan's variable. */
  inSandbox(path: string): string {
    return posix.join("$ROOT", this.path, path);
  }

  has(path: string): boolean {
    return this.entries.has(posix.normalize(path));
  }

  matching(globs: string[], ignore: string[] = []): string[] {
    const matches = picomatch(globs, { dot: true, ignore: ["**/node_modules/**", ...ignore] });
    return [...this.entries.keys()].filter((path) => matches(path));
  }

  hasAny(...globs: string[]): boolean {
    return this.matching(globs).length > 0;
  }

  /** Without a byte-order mark or carriage returns. Empty for a file that is missing or too large. */
  async text(path: string): Promise<string> {
    const entry = this.entries.get(posix.normalize(path));
    if (entry && entry.bytes > MAX_BYTES) this.noteUnreadable(path, "it is over 1 MiB");
    return (await this.sample([path]))[0] ?? "";
  }

  /** The first lines of a file of any size, such as a lockfile's header. */
  async start(path: string): Promise<string> {
    const entry = this.entries.get(path);
    if (entry)
      for await (const blob of this.repository.readBlobs([entry.id])) return decode(blob.content.subarray(0, 1000));
    return "";
  }

  /** The texts of the first few hundred of these files, to see how they are written. */
  async sample(paths: string[]): Promise<string[]> {
    const ids = paths
      .flatMap((path) => this.entries.get(posix.normalize(path)) ?? [])
      .filter((entry) => entry.bytes <= MAX_BYTES && entry.mode !== "120000")
      .slice(0, MAX_SAMPLED_FILES)
      .map((entry) => entry.id);
    const texts: string[] = [];
    if (ids.length > 0) for await (const blob of this.repository.readBlobs(ids)) texts.push(decode(blob.content));
    return texts;
  }

  /** The text of each of these files, however many, but for those that are too large. */
  async *texts(paths: string[]): AsyncGenerator<{ path: string; text: string }> {
    const byId = new Map<string, string[]>();
    for (const path of paths) {
      const entry = this.entries.get(path);
      if (entry && entry.bytes <= MAX_BYTES) byId.set(entry.id, [...(byId.get(entry.id) ?? []), path]);
    }
    if (byId.size === 0) return;
    for await (const { id, content } of this.repository.readBlobs([...byId.keys()])) {
      const text = decode(content);
      for (const path of byId.get(id) ?? []) yield { path, text };
    }
  }

  /** A file that is missing or malformed reads as an empty object, which `schema` must accept. */
  async parse<T>(path: string, format: keyof typeof parsers, schema: z.ZodType<T>): Promise<T> {
    const text = await this.text(path);
    try {
      return schema.parse(text.trim() === "" ? {} : (parsers[format](text) ?? {}));
    } catch (error) {
      const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
      this.noteUnreadable(path, issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error));
      return schema.parse({});
    }
  }

  private noteUnreadable(path: string, reason: string): void {
    const cause = reason.split("\n")[0]?.slice(0, 200) ?? "";
    this.notes.add(
      `${code(this.fromRoot(path))} could not be read (${code(cause)}), so the environment was detected without it.`,
    );
  }
}

/** Whether a path is this folder or lies inside it. Both are from the repository's root. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** A repository's own text, kept literal in a note. */
export function code(text: string): string {
  return `\`${text.replace(/[`\s]+/g, " ")}\``;
}
