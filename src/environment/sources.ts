import { posix } from "node:path";
import type { Checkout } from "../core/ports/forge.js";
import type { Repository, TreeEntry } from "../core/ports/repository.js";
import { SUBMODULE_MODE } from "../core/ports/repository.js";
import { textOf } from "../core/text.js";

/** A repository's commit and the folder that it fills: "." for the top one, else a submodule's. */
export interface Source {
  folder: string;
  repository: Repository;
  commit: string;
  /** With paths from the top of the work tree. */
  entries: TreeEntry[];
}

export interface Sources {
  /** Each before its own submodules. */
  sources: Source[];
  notes: string[];
}

const DEEPEST_SUBMODULE = 8;

/** All that fills the work tree, and notes on what will be missing from it. */
export async function findSources(checkout: Checkout): Promise<Sources> {
  const sources: Source[] = [];
  const missing: string[] = [];

  async function visit(at: Omit<Source, "entries">, url: string, depth: number): Promise<void> {
    const entries = await at.repository.listFiles(at.commit);
    sources.push({ ...at, entries: entries.map((entry) => ({ ...entry, path: posix.join(at.folder, entry.path) })) });
    const links = entries.filter((entry) => entry.mode === SUBMODULE_MODE);
    if (links.length === 0) return;
    const urls = submoduleUrls(await at.repository.readFile(at.commit, ".gitmodules"));
    for (const { path, id: commit } of links) {
      const folder = posix.join(at.folder, path);
      const given = urls.get(path);
      const address = given && depth < DEEPEST_SUBMODULE ? resolveUrl(url, given) : null;
      const repository = address ? await checkout.submodule(address, commit) : null;
      if (address && repository) await visit({ folder, repository, commit }, address, depth + 1);
      else missing.push(folder);
    }
  }

  await visit({ folder: ".", repository: checkout.repository, commit: checkout.commit }, "", 0);
  const pointers = (await Promise.all(sources.map(lfsPointers))).flat();
  const notes: string[] = [];
  if (missing.length > 0) {
    notes.push(
      `Submodules that could not be fetched were left empty: ${namePaths(missing)}. If tests need them, give Fix-Me access to their repositories. A private one is fetched only for someone who may read it, and never into a public repository.`,
    );
  }
  if (pointers.length > 0) {
    notes.push(
      `Git LFS files were left as pointers: ${namePaths(pointers)}. Tests that need their content cannot pass here.`,
    );
  }
  return { sources, notes };
}

/** Each submodule's address, by its path. */
export function submoduleUrls(gitmodules: Uint8Array | null): Map<string, string> {
  const urls = new Map<string, string>();
  for (const section of textOf(gitmodules).split(/^[ \t]*\[/m)) {
    const [path, url] = [/^[ \t]*path[ \t]*=(.*)/im, /^[ \t]*url[ \t]*=(.*)/im].map((setting) =>
      setting.exec(section)?.[1]?.trim().replace(/^"|"$/g, ""),
    );
    if (path && url) urls.set(path, url);
  }
  return urls;
}

/** A nested submodule's relative address starts from its parent's, which the checkout does not know. */
function resolveUrl(parent: string, url: string): string {
  if (!parent || !/^\.\.?\//.test(url)) return url;
  const host = /^(\w+:\/\/[^/]*|[^/]*:)/.exec(parent)?.[0] ?? "";
  const path = posix.join(parent.slice(host.length), url);
  return parent.startsWith("./") && !path.startsWith("../") ? `./${path}` : host + path;
}

async function lfsPointers({ repository, entries }: Source): Promise<string[]> {
  const attributes = entries.filter(({ path }) => posix.basename(path) === ".gitattributes");
  if ((await holding(repository, attributes, /filter=lfs/)).length === 0) return [];
  const small = entries.filter(({ mode, bytes }) => mode !== SUBMODULE_MODE && bytes > 100 && bytes < 1024);
  return holding(repository, small, /^version https:\/\/git-lfs\.github\.com\/spec\//);
}

async function holding(repository: Repository, entries: TreeEntry[], pattern: RegExp): Promise<string[]> {
  if (entries.length === 0) return [];
  const found = new Set<string>();
  for await (const { id, content } of repository.readBlobs(entries.map((entry) => entry.id))) {
    if (pattern.test(new TextDecoder().decode(content))) found.add(id);
  }
  return entries.filter(({ id }) => found.has(id)).map(({ path }) => path);
}

/** The first few paths, as Markdown. */
export function namePaths(paths: string[]): string {
  const named = paths.slice(0, 5).map((path) => `\`${path.replace(/[`\r\n]/g, "?")}\``);
  return named.join(", ") + (paths.length > named.length ? ` and ${paths.length - named.length} more` : "");
}

export function trackedFiles(sources: Source[]): TreeEntry[] {
  return sources.flatMap(({ entries }) => entries.filter(({ mode }) => mode !== SUBMODULE_MODE));
}

/** Every folder that holds something tracked, the top one included, each after those inside it. */
export function trackedFolders(sources: Source[]): string[] {
  const folders = new Set<string>();
  for (const { path } of sources.flatMap(({ entries }) => entries)) {
    for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) folders.add(folder);
  }
  return [...[...folders].sort().reverse(), "."];
}
