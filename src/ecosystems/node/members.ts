import { posix } from "node:path";
import { type Folder, isWithin } from "../folder.js";
import type { Package } from "./package.js";

const READ = ["**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte,css,scss,json,sh}"];
/** Settings of the root that may give a member another name, or make it part of every build. */
const ALIASES = ["{ts,js}config*.json", "{vite,webpack,rollup,babel,tsup,esbuild}.config.*"];

/**
 * For each member of a workspace, the folders of the members in which no change can affect it. One member may use
 * another wherever its files have that one's name or a relative path to its folder, whether or not it declares it.
 */
export async function unrelatedMembers(folder: Folder, members: Package[]): Promise<Map<Package, string[]>> {
  const aliases = (await folder.sample(folder.matching(ALIASES))).join("\n");
  const isAliased = ({ path }: Package): boolean =>
    aliases.includes(path) || aliases.includes(`${posix.dirname(path)}/*`);
  const uses = new Map<Package, Package[]>();
  for (const member of members) {
    const own = folder.within(member.path);
    const named = new Set<string>();
    for await (const { text } of own.texts(own.matching(READ))) {
      for (const [, name = ""] of text.matchAll(/["'`]((?:@[\w.-]+\/)?\w[\w.-]*)["'`/]/g)) named.add(name);
      for (const [path] of text.matchAll(/\.\.\/[\w@./*-]+/g)) for (const part of path.split("/")) named.add(part);
    }
    const isUsed = (other: Package): boolean =>
      isWithin(other.path, member.path) ||
      isWithin(member.path, other.path) ||
      isAliased(other) ||
      [other.name ?? "", posix.basename(other.path), "*"].some((name) => named.has(name));
    uses.set(member, members.filter(isUsed));
  }
  return new Map(
    members.map((member) => {
      const reached = new Set([member]);
      for (const each of reached) for (const used of uses.get(each) ?? []) reached.add(used);
      return [member, members.filter((other) => !reached.has(other)).map(({ path }) => path)];
    }),
  );
}
