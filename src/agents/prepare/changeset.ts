import { posix } from "node:path";
import picomatch from "picomatch";
import semver from "semver";
import { parseDocument } from "yaml";
import { z } from "zod";
import { parseJson } from "../../core/json.js";
import { plain } from "../../core/markdown/safe.js";
import { oneLine, textOf } from "../../core/text.js";
import { testFilesAmong } from "../../judge/test-files.js";
import type { Testbed } from "../../judge/testbed.js";

const globs = z.array(z.string());
const configSchema = z.object({
  ignore: globs.catch([]),
  privatePackages: z
    .union([z.boolean(), z.object({ version: z.boolean().optional() }).transform(({ version }) => version)])
    .optional()
    .catch(undefined),
});
const manifestSchema = z.object({
  name: z.string().optional(),
  version: z.string().optional(),
  private: z.coerce.boolean().optional(),
  workspaces: z
    .union([globs, z.object({ packages: globs.optional() }).transform(({ packages }) => packages)])
    .optional(),
  devDependencies: z.record(z.string(), z.string()).optional(),
});
const packagesSchema = z.object({ packages: globs.optional() });

type Source = Pick<Testbed, "repository" | "base">;

interface Package {
  /** Empty for the root, and otherwise with a slash at its end. */
  folder: string;
  name: string;
  /**
   * Changesets refuses a changeset that names a package which it versions beside one which it skips. Whether it skips a
   * private package by default depends on its release, so such a one is `unsure`, and is never named.
   */
  standing: "versioned" | "ignored" | "no version" | "unsure";
}

/**
 * In a repository that uses Changesets, gives the tree a changeset that `changeset status` accepts: the agent's own,
 * less the packages that it may not name, or else a new one. `added.file` is the new one's name.
 */
export async function withChangeset(
  source: Source,
  tree: string,
  added: { file: string; title: string },
): Promise<string> {
  const { repository, base } = source;
  const config = await repository.readFile(tree, ".changeset/config.json");
  if (!config) return tree;
  const packages = await packagesIn(
    source,
    tree,
    configSchema.safeParse(parseJson(textOf(config))).data ?? { ignore: [] },
  );
  const changes = await repository.changes(base, tree);
  const own = changes.filter(
    ({ path, status }) => status === "added" && /^\.changeset\/(?!README)[^/]+\.md$/.test(path),
  );
  if (own.length > 0) {
    const files = new Map<string, Uint8Array>();
    for (const { path } of own) {
      const text = textOf(await repository.readFile(tree, path));
      const mended = withoutUnnameable(text, packages);
      if (mended !== text) files.set(path, Buffer.from(mended));
    }
    return files.size > 0 ? repository.write(tree, files) : tree;
  }

  const paths = changes.map(({ path }) => path).filter((path) => !path.startsWith(".changeset/"));
  const tests = await testFilesAmong(source, tree, paths, []);
  const ownersOf = (some: string[]): Package[] =>
    [...new Set(some.map((path) => packages.find(({ folder }) => path.startsWith(folder))))].filter((each) => !!each);
  const named = nameable(ownersOf(paths.filter((path) => !tests.has(path))));
  // `changeset status` fails when a versioned package changed and there is no changeset, not even an empty one.
  const needsOne = ownersOf(paths).some(({ standing }) => standing === "versioned" || standing === "unsure");
  if (named.length === 0 && !needsOne) return tree;

  const bumps = named.map(({ name }) => `${JSON.stringify(name)}: patch\n`).sort();
  const text = `---\n${bumps.join("")}---\n\n${plain(oneLine(added.title, 200))}\n`;
  return repository.write(tree, new Map([[`.changeset/${added.file}.md`, Buffer.from(text)]]));
}

/** Those of these packages that one changeset should name. */
function nameable(packages: Package[]): Package[] {
  const versioned = packages.filter(({ standing }) => standing === "versioned");
  return versioned.length > 0 ? versioned : packages.filter(({ standing }) => standing === "no version");
}

function withoutUnnameable(text: string, packages: Package[]): string {
  const [, opening, front = "", rest] = /^(\s*---\r?\n)([\s\S]*?)(^---[\s\S]*)/m.exec(text) ?? [];
  if (opening === undefined) return text;
  const lines = front.split(/(?<=\n)/);
  const nameIn = (line: string): string | undefined => /^\s*["']?([^\s"':]+)["']?\s*:/.exec(line)?.[1];
  const named = packages.filter(({ name }) => lines.some((line) => nameIn(line) === name));
  const allowed = named.every(({ standing }) => standing === named[0]?.standing) ? named : nameable(named);
  const kept = lines.filter((line) => !nameIn(line) || allowed.some(({ name }) => name === nameIn(line)));
  return `${opening}${kept.join("")}${rest}`;
}

/** The workspace's packages, innermost first. The root is one only where there is no workspace, or it lists the root. */
async function packagesIn(
  { repository }: Source,
  tree: string,
  config: z.infer<typeof configSchema>,
): Promise<Package[]> {
  const read = async (path: string): Promise<string> => textOf(await repository.readFile(tree, path));
  const root = manifestSchema.safeParse(parseJson(await read("package.json"))).data;
  const lerna = packagesSchema.safeParse(parseJson(await read("lerna.json"))).data;
  const pnpm = parseDocument(await read("pnpm-workspace.yaml"));
  const members = packagesSchema.safeParse(pnpm.errors.length === 0 && pnpm.toJS()).data?.packages ??
    root?.workspaces ??
    (lerna && (lerna.packages ?? ["packages/*"])) ?? ["."];
  const patterns = members.map((glob) =>
    glob.replace(/^(!?)(.*)$/, (_, not, rest) => not + posix.join(rest, "package.json")),
  );
  const [wanted, unwanted] = [patterns.filter((glob) => glob[0] !== "!"), patterns.filter((glob) => glob[0] === "!")];
  const isMember = picomatch(wanted, { ignore: ["**/node_modules/**", ...unwanted.map((glob) => glob.slice(1))] });
  const manifests = (await repository.listFiles(tree)).filter(
    ({ path }) => path.endsWith("package.json") && isMember(path),
  );

  const release = semver.coerce(root?.devDependencies?.["@changesets/cli"])?.major ?? 0;
  const versionsPrivate = config.privatePackages ?? (release >= 3 ? false : undefined);
  const packages: Package[] = [];
  let index = 0;
  for await (const { content } of repository.readBlobs(manifests.map(({ id }) => id))) {
    const folder = manifests[index++]?.path.slice(0, -"package.json".length) ?? "";
    const { name, version, private: isPrivate } = manifestSchema.safeParse(parseJson(textOf(content))).data ?? {};
    if (!name) continue;
    const isSkipped = isIgnored(name, config.ignore) || (isPrivate && (versionsPrivate === false || !version));
    const standing = isSkipped
      ? "ignored"
      : isPrivate && !versionsPrivate
        ? "unsure"
        : version
          ? "versioned"
          : "no version";
    packages.push({ folder, name, standing });
  }
  return packages.sort((a, b) => b.folder.length - a.folder.length);
}

/** The last pattern that matches decides, and one that begins with `!` takes a name back out. */
function isIgnored(name: string, patterns: string[]): boolean {
  const last = patterns.findLast((pattern) => picomatch.isMatch(name, pattern.replace(/^!/, "")));
  return last !== undefined && !last.startsWith("!");
}
