import type { Sandbox } from "../core/ports/sandbox.js";

const LARGEST = 48 * 2 ** 20;
const SECONDS = 120;
const NOTES = '"$TMPDIR/fix-me.build"';
const CHILDREN = `xargs -0 -r sh -c 'find "$@" -mindepth 1 -maxdepth 1 -print0' sh <folders | sort -z`;
const PRELUDE = `set -eo pipefail; export LC_ALL=C; root=$PWD; mkdir -p ${NOTES}; cd ${NOTES}`;

/** With each folder that changed goes the list of what it then held, which shows what the build removed. */
const SAVE = `${PRELUDE}
find "$root" "$HOME" -path "$root/.git" -prune -o -cnewer began ! -type s -fprint0 changed -type d -fprint0 folders
${CHILDREN} >held
tar -cPf outputs.tar --no-recursion --null -T changed
[ "$(wc -c <outputs.tar)" -le ${LARGEST} ]
tar -cf saved.tar outputs.tar folders held`;

/** The files get the present time, so that no tool takes them for older than the sources. */
const RESTORE = `${PRELUDE}
tar -xf saved.tar
tar -xPmpof outputs.tar
${CHILDREN} | comm -z -23 - held | xargs -0 -r rm -rf
${CHILDREN} | cmp -s - held`;

async function succeeds(sandbox: Sandbox, script: string): Promise<boolean> {
  return (await sandbox.run(script, { timeoutSeconds: SECONDS })).exitCode === 0;
}

/** Notes when a build begins. The pause is longer than a tick of the file system's clock. */
export async function markBuildStart(sandbox: Sandbox): Promise<void> {
  await succeeds(sandbox, `${PRELUDE}; touch began; sleep 0.02`);
}

/** All that has changed in the work tree and the home folder since the mark. Null when that is too much to carry. */
export async function saveOutputs(sandbox: Sandbox): Promise<Uint8Array | null> {
  return (await succeeds(sandbox, SAVE)) ? sandbox.readFile(`${sandbox.tmp}/fix-me.build/saved.tar`) : null;
}

/** False when the result is not what the build left, so that it must be run after all. */
export async function restoreOutputs(sandbox: Sandbox, saved: Uint8Array): Promise<boolean> {
  await sandbox.writeFile(`${sandbox.tmp}/fix-me.build/saved.tar`, saved);
  return succeeds(sandbox, RESTORE);
}
