import type { Sandbox } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import { chore, listPaths, xargsOver } from "./chores.js";
import { type Source, trackedFiles, trackedFolders } from "./sources.js";

/** Checks the sources out, over whatever set-up left. Every file is written anew, so that builds see it as changed. */
export async function placeSources(sandbox: Sandbox, sources: Source[]): Promise<void> {
  const archive = `${sandbox.tmp}/commit.tar`;
  for (const { folder, repository, commit, entries } of sources) {
    await sandbox.writeFile(archive, repository.exportCommit(commit));
    await chore(
      sandbox,
      `cd ${shellWord(`./${folder}`)}
      rm -rf .git
      tar -xof ${shellWord(archive)}
      rm ${shellWord(archive)}
      git config diff.ignoreSubmodules dirty
      git read-tree --reset -u HEAD`,
    );
    if (entries.some(({ path }) => /(^|\/)\.gitattributes$/.test(path))) await exemptMisfits(sandbox, folder);
  }
}

/**
 * A file that was stored against its attributes, such as one with CRLF under `text`, would seem changed in every
 * sandbox, and one edit would rewrite all its lines. Git is told to take such files as bytes.
 */
async function exemptMisfits(sandbox: Sandbox, folder: string): Promise<void> {
  const enter = `cd ${shellWord(`./${folder}`)}`;
  // An index that knows no file's time makes git read each one.
  const fresh = `export GIT_INDEX_FILE=${shellWord(`${sandbox.tmp}/fresh-index`)}; git read-tree HEAD`;
  const misfits = await listPaths(sandbox, `${enter}; ${fresh}; git diff --name-only --ignore-submodules -z`);
  if (misfits.length === 0) return;
  const file = `${folder}/.git/info/attributes`;
  const lines = misfits.map(
    (path) => `${exactPattern(path).replace(/\\ |\t/g, "?")} -text -ident !working-tree-encoding\n`,
  );
  await sandbox.writeFile(
    file,
    Buffer.concat([(await sandbox.readFile(file)) ?? new Uint8Array(), Buffer.from(lines.join(""))]),
  );
  const over = await xargsOver(sandbox, misfits);
  await chore(sandbox, `${enter}\n${over} rm -f\n${over} git checkout-index -u`);
}

/** Leaves only what set-up made, so that an installation carries nothing of one commit to another. */
export async function removeSources(sandbox: Sandbox, sources: Source[]): Promise<void> {
  const folders = trackedFolders(sources);
  const paths = [
    ...trackedFiles(sources).map(({ path }) => path),
    ...sources.map(({ folder }) => `${folder}/.git`),
    ...folders.flatMap((folder) => [`${folder}/__pycache__`, `${folder}/.pytest_cache`]),
  ];
  await chore(sandbox, `${await xargsOver(sandbox, paths)} rm -rf`);
  // A folder that holds something of set-up's stays.
  await chore(sandbox, `${await xargsOver(sandbox, folders.slice(0, -1))} rmdir 2>/dev/null || true`);
}

/** Puts tracked files back as the commit has them, and hides every other file from git. */
export async function settleSources(sandbox: Sandbox, sources: Source[]): Promise<void> {
  for (const { folder, commit } of sources) {
    const git = `git -C ${shellWord(`./${folder}`)}`;
    // Resetting the index first keeps files that set-up staged from being deleted.
    await chore(sandbox, `${git} reset -q ${commit} && ${git} reset -q --hard`);
    const leftovers = await listPaths(
      sandbox,
      `${git} ls-files -z --others --exclude-standard --directory --no-empty-directory`,
    );
    if (leftovers.length === 0) continue;
    const file = `${folder}/.git/info/exclude`;
    const before = (await sandbox.readFile(file)) ?? new Uint8Array();
    await sandbox.writeFile(
      file,
      Buffer.concat([before, Buffer.from(`\n${leftovers.map(exactPattern).join("\n")}\n`)]),
    );
  }
}

function exactPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}
