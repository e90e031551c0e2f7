import { posix } from "node:path";
import picomatch from "picomatch";
import type { FileChange } from "./ports/repository.js";

const globs = (patterns: string[]): ((path: string) => boolean) => picomatch(patterns, { dot: true, nocase: true });

/** A new file that no fix means to add: a cache, an editor's or a tool's dropping, an installed package. */
export const isDropping = globs([
  "**/{__pycache__,node_modules,.pytest_cache,.mypy_cache,.ruff_cache,.hypothesis,.tox,.venv,.nyc_output,.cache,*.egg-info}/**",
  "**/*.{pyc,pyo,orig,rej,bak,swp,tmp,pid,tsbuildinfo,class,o}",
  "**/{*~,nohup.out,.DS_Store,.coverage,.coverage.*,.eslintcache}",
  "{venv,coverage,htmlcov}/**",
  "**/target/{debug,release,classes,test-classes,surefire-reports,maven-status}/**",
  "**/{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb,uv.lock,poetry.lock,Cargo.lock}",
]);

const isAsset = globs(["**/*.{png,jpg,jpeg,gif,webp,avif,ico,woff,woff2,ttf,otf,pdf,mp3,wav,mo}"]);
const isOutput = globs(["**/*.{log,out,dump,db,sqlite,sqlite3,rdb,patch,diff}", "**/{dump,*[-_.]dump}.*"]);
const isProjectFile = globs([
  ".*",
  "{README,CHANGELOG,CHANGES,CONTRIBUTING,LICENSE,LICENCE,SECURITY,NOTICE,AUTHORS}*",
  "*.d.ts",
]);
const SCRATCH_NAME = /^(test_)?(repro|reproduce|reproduction|scratch|debug|tmp|temp|poc|playground)([-_.\d]|$)/i;
const isProse = globs(["**/*.{md,mdx,rst,adoc}"]);
const NOTES_NAME = /(\b|_)(notes?|summary|plan|todo|analysis|findings|solution|fix|scratch|repro|debug)(\b|_)/i;
const OUTPUT_FOLDER = /(^|\/)(dist|build|out|target|tmp|temp|scratch)\//;

export interface Surroundings {
  /** Whether the base has files under this folder. */
  hasFolder(folder: string): boolean;
  /** Whether the patch's changes to existing files name it, as an import would. */
  isUsed(name: string): boolean;
  issueText: string;
}

/**
 * Whether a new file is no part of the fix: `plainly` by its name or folder, or `perhaps`, as a binary or an unused file
 * at the root. The judge leaves both out, unless the patch then fails for want of them.
 */
export function scratchness({ path, status, lines }: FileChange, around: Surroundings): "plainly" | "perhaps" | "no" {
  if (status !== "added") return "no";
  const { base, name, dir } = posix.parse(path);
  const output = OUTPUT_FOLDER.exec(path);
  if (output && !around.hasFolder(path.slice(0, output.index + output[0].length))) return "plainly";
  if (around.isUsed(lines && !isOutput(path) ? name : base)) return "no";
  if (isOutput(path) || (isProse(path) ? dir === "" && NOTES_NAME.test(base) : SCRATCH_NAME.test(base)))
    return "plainly";
  if (around.issueText.includes(base) || isProse(path)) return "no";
  return (lines ? dir === "" && !isProjectFile(path) : !isAsset(path)) ? "perhaps" : "no";
}
