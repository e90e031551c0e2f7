import { posix } from "node:path";
import { z } from "zod";
import { parseJson } from "../core/json.js";
import { plain } from "../core/markdown/safe.js";
import { isTestFile } from "../core/test-files.js";
import { oneLine, textOf } from "../core/text.js";
import type { RunContext } from "./context.js";

const manifestSchema = z.object({ name: z.string(), private: z.literal(false).optional() });

/** In a repository that uses Changesets, adds one for the published packages that the tree changes, unless it has one. */
export async function withChangeset(
  { repository, base, issue }: RunContext,
  tree: string,
  title: string,
): Promise<string> {
  if (!(await repository.readFile(base, ".changeset/config.json"))) return tree;
  const paths = (await repository.changes(base, tree)).map(({ path }) => path);
  if (paths.some((path) => path.startsWith(".changeset/"))) return tree;

  const packageOf = async (folder: string): Promise<string | undefined> => {
    const manifest = await repository.readFile(tree, posix.join(folder, "package.json"));
    if (manifest) return manifestSchema.safeParse(parseJson(textOf(manifest))).data?.name;
    return folder === "." ? undefined : packageOf(posix.dirname(folder));
  };
  const folders = new Set(paths.filter((path) => !isTestFile(path)).map((path) => posix.dirname(path)));
  const names = new Set((await Promise.all([...folders].map(packageOf))).filter((name) => name !== undefined));
  if (names.size === 0) return tree;

  const bumps = [...names].sort().map((name) => `${JSON.stringify(name)}: patch\n`);
  const text = `---\n${bumps.join("")}---\n\n${plain(oneLine(title, 200))}\n`;
  return repository.write(
    tree,
    new Map([[`.changeset/fix-me-${issue.number ?? base.slice(0, 7)}.md`, Buffer.from(text)]]),
  );
}
