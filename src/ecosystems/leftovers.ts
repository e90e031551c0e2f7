import { posix } from "node:path";
import picomatch from "picomatch";
import type { FileChange } from "../core/ports/repository.js";
import { fromEach } from "./ecosystems.js";

const globs = (patterns: string[]): ((path: string) => boolean) => picomatch(patterns, { dot: true, nocase: true });

/** Folders and files that tools keep for themselves. Nobody edits them, so they are not worth a mention. */
export const isCache = globs(["**/.cache/**", "**/{*.swp,*.pid,.DS_Store}", ...fromEach(({ files }) => files.caches)]);

export const isInstalled = globs(fromEach(({ files }) => files.installed));

export const isLockfile = globs(fromEach(({ files }) => files.lockfiles).map((name) => `**/${name}`));

const isByproduct = globs([
  "**/*.{orig,rej,bak,tmp,o}",
  "**/{*~,nohup.out}",
  "coverage/**",
  ...fromEach(({ files }) => files.byproducts),
]);

/** A new file that a fix hardly ever means to add: a cache, an editor's or a tool's dropping, an installed package. */
export function isDropping(path: string): boolean {
  return isCache(path) || isInstalled(path) || isLockfile(path) || isByproduct(path);
}

const isAsset = globs(["**/*.{png,jpg,jpeg,gif,webp,avif,ico,woff,woff2,ttf,otf,pdf,mp3,wav,mo}"]);
const isOutput = globs(["**/*.{log,out,dump,db,sqlite,sqlite3,rdb,patch,diff}", "**/{dump,*[-_.]dump}.*"]);
/** Files at the root that a tool or a reader finds by name, though nothing refers to them. */
const isProjectFile = globs([
  ".*",
  "{README,CHANGELOG,CHANGES,CONTRIBUTING,LICENSE,LICENCE,SECURITY,NOTICE,AUTHORS,CODEOWNERS}*",
  "*.{toml,cfg,ini,yml,yaml,properties}",
  "{*.config.*,*file,Dockerfile.*}",
  ...fromEach(({ files }) => [...files.manifests, ...files.settings, ...(files.foundByName ?? [])]),
]);
const SCRATCH_NAME = /^(test_)?(repro|reproduce|reproduction|scratch|debug|tmp|temp|poc|playground)([-_.\d]|$)/i;
const isProse = globs(["**/*.{md,mdx,rst,adoc}"]);
const NOTES_NAME = /(\b|_)(notes?|summary|plan|todo|analysis|findings|solution|fix|scratch|repro|debug)(\b|_)/i;
const OUTPUT_FOLDER = /(^|\/)(dist|build|out|target|tmp|temp|scratch)\//;

export interface Surroundings {
  /** Whether the base has files under this folder. */
  hasFolder(folder: string): boolean;
  issueText: string;
}

/** Whether the path is a log, a dump or the like, or lies in a folder that builds write to. */
export function looksLikeOutput(path: string): boolean {
  return isOutput(path) || isByproduct(path) || OUTPUT_FOLDER.test(path);
}

/**
 * Whether a new file looks like no part of a fix: `plainly` by its name or folder, or `perhaps`, as a binary or a file
 * at the root. It is only a guess, which any sign that the file is needed overrules.
 */
export function scratchness({ path, status, lines }: FileChange, around: Surroundings): "plainly" | "perhaps" | "no" {
  if (status !== "added") return "no";
  const { base, name, dir } = posix.parse(path);
  const output = OUTPUT_FOLDER.exec(path);
  if (output && !around.hasFolder(path.slice(0, output.index + output[0].length))) return "plainly";
  if (isOutput(path)) return "plainly";
  if (isProse(path)) return dir === "" && NOTES_NAME.test(base) ? "plainly" : "no";
  if (SCRATCH_NAME.test(base)) {
    // An issue may ask for a `debug` command, whose folder is loaded as a whole.
    const isAskedFor = dir !== "" && !/repro/i.test(name) && around.issueText.split(/[^\w-]+/).includes(name);
    return isAskedFor ? "no" : "plainly";
  }
  if (around.issueText.includes(base)) return "no";
  return (lines ? dir === "" && !isProjectFile(path) : !isAsset(path)) ? "perhaps" : "no";
}
