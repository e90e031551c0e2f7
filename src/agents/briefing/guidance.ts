import { posix } from "node:path";
import { isRegularFile, type Repository, type TreeEntry } from "../../core/ports/repository.js";
import { clip, textOf } from "../../core/text.js";

/** A file in which the maintainers say how to work on their repository. */
export interface GuidanceFile {
  path: string;
  text: string;
}

const AGENTS_FILES = ["AGENTS.md", "CLAUDE.md"];
const ROOT_FILES = [...AGENTS_FILES, ".openhands/microagents/repo.md", ".github/copilot-instructions.md"];
/** In the order in which GitHub looks. */
const FOLDERS = [".github/", "", "docs/"];
const LINK_MODE = "120000";
const LARGEST_FILE = 2 ** 20;
/** In characters. All of it is paid for in every request. */
const ROOM = { file: 12_000, atRoot: 36_000, nested: 12_000, contributing: 6000, template: 2000 };
const MOST_FILES = 20;
const IMPORT = /(?<=^|\s)@([\w./-]*\w)/gm;
const ON_CHANGES =
  /change(log|s\b|set)|\bnews\b|release note|commit|pull request|patch|\btests?\b|style|lint|format|doc(s|string)/gi;

/** Reads guidance from one commit, which must be the default branch's. */
export class GuidanceReader {
  private constructor(
    private readonly repository: Repository,
    private readonly commit: string,
    private readonly files: Map<string, TreeEntry>,
  ) {}

  static async at(repository: Repository, commit: string): Promise<GuidanceReader> {
    const files = await repository.listFiles(commit);
    return new GuidanceReader(repository, commit, new Map(files.map((file) => [file.path, file])));
  }

  /** What holds for every change: the instructions for agents, CONTRIBUTING and the pull request's template. */
  async general(): Promise<GuidanceFile[]> {
    const forAgents = await this.withImports(ROOT_FILES, ROOM.atRoot, []);
    const [contributing, template] = await Promise.all(
      ["contributing", "pull_request_template"].map((name) => this.read(communityFile([...this.files.keys()], name))),
    );
    const forPeople = [
      contributing && { ...contributing, text: rulesOf(contributing.text, ROOM.contributing) },
      template && { ...template, text: clip(template.text, ROOM.template) },
    ].flatMap((guide) => (guide && !forAgents.some(({ path }) => path === guide.path) ? guide : []));
    return [...forAgents, ...forPeople];
  }

  /** The instructions in the folders above these files, the nearest first, less those that are `given` already. */
  above(paths: string[], given: GuidanceFile[]): Promise<GuidanceFile[]> {
    const foldersOf = (path: string): string[] => {
      const names = posix.normalize(path).split("/").slice(0, -1);
      return names.map((_, index) => names.slice(0, names.length - index).join("/"));
    };
    const wanted = paths.flatMap(foldersOf).flatMap((folder) => AGENTS_FILES.map((name) => `${folder}/${name}`));
    return this.withImports(wanted, ROOM.nested, given);
  }

  private async withImports(paths: string[], room: number, given: GuidanceFile[]): Promise<GuidanceFile[]> {
    const guides: GuidanceFile[] = [];
    // A set that grows is iterated to its new end, and an import that leads back adds nothing.
    const queue = new Set(paths.filter((path) => this.files.has(path)));
    let left = room;
    for (const path of queue) {
      if (left < 200 || guides.length === MOST_FILES) break;
      const guide = await this.read(path);
      if (!guide) continue;
      const imported = [...guide.text.replace(/`[^`]*`/g, "").matchAll(IMPORT)]
        .map(([, name = ""]) => posix.join(posix.dirname(guide.path), name))
        .filter((each) => this.files.has(each));
      for (const each of queue.size < 10 * MOST_FILES ? imported : []) queue.add(each);
      const text = clip(guide.text, Math.min(left, ROOM.file));
      const onlyImports = imported.length > 0 && guide.text.replace(IMPORT, "").trim() === "";
      if (onlyImports || [...given, ...guides].some((other) => other.path === guide.path || other.text === text))
        continue;
      guides.push({ path: guide.path, text });
      left -= text.length;
    }
    return guides;
  }

  /** A link is followed once, and only within the repository. */
  private async read(path: string | undefined, mayFollow = true): Promise<GuidanceFile | null> {
    const file = this.files.get(path ?? "");
    if (!file || file.bytes > LARGEST_FILE || !(isRegularFile(file) || (mayFollow && file.mode === LINK_MODE)))
      return null;
    const text = textOf(await this.repository.readFile(this.commit, file.path))
      .replace(/\r\n?/g, "\n")
      .trim();
    if (file.mode === LINK_MODE) return this.read(posix.join(posix.dirname(file.path), text), false);
    return text && !text.includes("\0") ? { path: file.path, text } : null;
  }
}

/** Where GitHub would find the file of that name, such as `contributing`. */
export function communityFile(paths: string[], name: string): string | undefined {
  const stemOf = (path: string): string => path.toLowerCase().replace(/\.(md|markdown|rst|adoc|txt)$/, "");
  return FOLDERS.flatMap((folder) => paths.filter((path) => stemOf(path) === folder + name))[0];
}

/** Of a long guide for contributors, the sections that say most about a change, in their order. */
export function rulesOf(text: string, room: number): string {
  if (text.length <= room) return text;
  const sections = text
    .split(/\n(?=#{1,6} |[^\n]+\n(?:={3,}|-{3,}|~{3,}|\^{3,})\n)/)
    .map((each) => clip(each, room / 2));
  const worth = (section: string): number => (section.match(ON_CHANGES)?.length ?? 0) / Math.sqrt(section.length + 1);
  const kept = new Set<string>();
  let left = room;
  for (const section of sections.filter(worth).toSorted((a, b) => worth(b) - worth(a))) {
    if (section.length >= left) continue;
    left -= section.length + 1;
    kept.add(section);
  }
  return [...sections.filter((section) => kept.has(section)), "[Its other sections are left out.]"].join("\n");
}
