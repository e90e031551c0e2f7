import { posix } from "node:path";
import { isAlias, isScalar, parseDocument, visit } from "yaml";
import { protection } from "../../../agents/prepare/protected.js";
import type { Config } from "../../../core/config/schema.js";
import type { Checkout } from "../../../core/ports/forge.js";
import { textOf } from "../../../core/text.js";

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const ACTION_FILES = ["action.yml", "action.yaml"];

/** The settings, with all that protected workflows load among the protected paths: it runs with their secrets too. */
export async function protectingWorkflows(config: Config, checkout: Checkout): Promise<Config> {
  const loaded = new Set<string>();
  for (const commit of new Set([checkout.commit, checkout.trustedCommit]))
    for (const path of await loadedAt(config, checkout, commit)) loaded.add(path);
  const globs = [...loaded].map((path) =>
    path.replace(/[^\w./-]/gu, (character) => `[${character.replace(/[\\\]^!]/, "\\$&")}]`),
  );
  const { pull_request } = config;
  return { ...config, pull_request: { ...pull_request, protected_paths: [...pull_request.protected_paths, ...globs] } };
}

async function loadedAt(config: Config, { repository, fullName }: Checkout, commit: string): Promise<string[]> {
  const files = new Set((await repository.listFiles(commit)).map(({ path }) => path));
  const definitionsAt = (path: string): string[] =>
    [path, ...ACTION_FILES.map((name) => posix.join(path, name))].filter((file) => files.has(file));
  const toRead = new Set([...files].filter((path) => WORKFLOW.test(path) && protection(config, [path]) !== null));
  const loaded: string[] = [];
  for (const file of toRead) {
    for (const used of usesIn(textOf(await repository.readFile(commit, file)))) {
      const named = localPath(used, fullName);
      if (named === null) continue;
      // A workflow may have checked the repository out into a folder.
      const tails = named.split("/").map((_, index, parts) => parts.slice(index).join("/"));
      const path = tails.find((tail) => definitionsAt(tail).length > 0) ?? named;
      // A repository that is itself an action could otherwise never be fixed.
      loaded.push(...(path === "." ? ACTION_FILES : [path]));
      for (const definition of definitionsAt(path)) toRead.add(definition);
    }
  }
  return loaded;
}

function usesIn(text: string): string[] {
  const document = parseDocument(text, { uniqueKeys: false });
  const found: string[] = [];
  visit(document, {
    Pair(_, { key, value }) {
      const used = isAlias(value) ? value.resolve(document) : value;
      if (isScalar(key) && key.value === "uses" && isScalar(used)) found.push(String(used.value).trim());
    },
  });
  return found;
}

/** For `./PATH`, and for `OWNER/NAME/PATH@REF` in this very repository. */
function localPath(used: string, fullName: string | undefined): string | null {
  const [, owner, rest = ""] = /^([^/]+\/[^/@]+)(\/[^@]*)?@/.exec(used) ?? [];
  const isOwn = owner !== undefined && owner.toLowerCase() === fullName?.toLowerCase();
  const path = /^\.(\/|$)/.test(used) ? used : isOwn ? `.${rest}` : null;
  return path && posix.normalize(path).replace(/(?<=.)\/$/, "");
}
