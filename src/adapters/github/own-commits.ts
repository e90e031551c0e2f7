import { createHash } from "node:crypto";
import type { BranchRequest } from "../../core/ports/forge.js";
import type { Person } from "../../core/ports/repository.js";
import { git, lines } from "../git/command.js";

export interface BranchCommit {
  subject: string;
  own: boolean;
}

const SEALED = /^(?<text>.*)\n\nFix-Me-Seal: (?<seal>\w+)\n?(?:Signed-off-by: [^\n]*\n?)?$/s;

/**
 * An amended commit keeps its author, and with a personal token the author is a person anyway. So each commit carries a
 * digest of its tree, parent and message, which no edit or rebase survives.
 */
function sealOf(tree: string, parents: string, text: string): string {
  const words = text.split(/\s+/).join("");
  return createHash("sha256").update(`${tree} ${parents} ${words}`).digest("hex").slice(0, 16);
}

export function commitMessage({ tree, parent, message, signOff }: BranchRequest, author: Person): string {
  const text = message.replaceAll("\0", "").trim();
  const signature = signOff ? `Signed-off-by: ${author.name} <${author.email}>\n` : "";
  return `${text}\n\nFix-Me-Seal: ${sealOf(tree, parent, text)}\n${signature}`;
}

/** The commits that `tip` has and `base` lacks, newest first. */
export async function commitsSince(mirror: string, base: string, tip: string): Promise<BranchCommit[]> {
  const format = "--format=%T%n%P%n%ae%n%ce%n%cn%n%s%n%B";
  const log = await git(mirror, ["log", "-z", format, "--end-of-options", `${base}..${tip}`, "--"]);
  return lines(log, "\0").map((entry) => {
    const [tree = "", parents = "", authorEmail, committerEmail, committer = "", subject = "", ...body] =
      entry.split("\n");
    const { text = "", seal } = SEALED.exec(body.join("\n"))?.groups ?? {};
    // GitHub is the committer of what it signs.
    const untouched = committerEmail === authorEmail || committer.startsWith("GitHub");
    return { subject, own: untouched && seal === sealOf(tree, parents, text) };
  });
}
