import pLimit from "p-limit";
import type { CommandOptions, CommandResult, Sandbox } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import { chore, listPaths, xargsOver } from "./chores.js";

export interface Places<Place> {
  /** Where a command has to run. Undefined is at home. */
  placeOf(command: string): Place | undefined;
  /** A sandbox of the same commit. */
  open(place: Place): Promise<Sandbox>;
}

/**
 * One sandbox to its user, over several that may each have another image. The work tree is kept at `home`. A command
 * for another place runs there, with the tree's changes taken along and brought back.
 */
export function spanningSandbox<Place>(home: Sandbox, places: Places<Place>): Sandbox {
  const away = new Map<Place, Sandbox>();
  const inTurn = pLimit(1);
  let commit = "";
  let isClosed = false;

  async function run(command: string, options: CommandOptions): Promise<CommandResult> {
    // Fix-Me's own scripts need the files that they have just put in this folder.
    const staysHome = command.includes(`${home.tmp}/fix-me`);
    const place = staysHome ? undefined : places.placeOf(command.replaceAll(`${home.root}/`, "./"));
    if (place === undefined || isClosed) return home.run(command, options);
    const other = away.get(place) ?? (await places.open(place));
    away.set(place, other);
    if (isClosed) await other.close();
    commit ||= (await chore(other, "git rev-parse HEAD")).trim();
    await carryChanges(home, other, commit);
    const result = await other.run(command.replaceAll(home.root, other.root), options);
    await carryChanges(other, home, commit);
    return { ...result, output: result.output.replaceAll(other.root, home.root) };
  }

  return {
    root: home.root,
    home: home.home,
    tmp: home.tmp,
    run: (command, options) => inTurn(run, command, options),
    readFile: (path, maxBytes) => inTurn(() => home.readFile(path, maxBytes)),
    writeFile: (path, content) => inTurn(() => home.writeFile(path, content)),
    snapshot: (name) => home.snapshot(name),
    async close() {
      isClosed = true;
      await Promise.all([home, ...away.values()].map((sandbox) => sandbox.close()));
    },
  };
}

/** Makes the files that git does not ignore in `to` the same as in `from`. */
async function carryChanges(from: Sandbox, to: Sandbox, commit: string): Promise<void> {
  const changed = `git diff --name-only --no-renames --ignore-submodules -z ${commit} && git ls-files -z --others --exclude-standard`;
  const paths = [...new Set((await Promise.all([listPaths(from, changed), listPaths(to, changed)])).flat())];
  if (paths.length === 0) return;
  const [packed, given] = [`${from.tmp}/carried.tar`, `${to.tmp}/carried.tar`];
  const existing = `sh -c 'for path; do if [ -e "$path" ] || [ -L "$path" ]; then printf "%s\\0" "$path"; fi; done' sh`;
  await chore(from, `${await xargsOver(from, paths)} ${existing} | tar -cf ${shellWord(packed)} --null -T -`);
  await to.writeFile(given, (await from.readFile(packed)) ?? new Uint8Array());
  // A file that is put back as it was must look new to a build.
  await chore(to, `${await xargsOver(to, paths)} rm -rf\ntar -xmof ${shellWord(given)}`);
}
