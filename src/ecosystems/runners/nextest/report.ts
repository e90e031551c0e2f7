import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { compileErrors, moduleFile } from "../cargo/report.js";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase } from "../findings.js";
import { jsonLines } from "../json-lines.js";

const target = z.object({ kind: z.array(z.string()), name: z.string(), src_path: z.string() });
const metadata = z.object({
  workspace_root: z.string(),
  packages: z.array(z.object({ name: z.string(), targets: z.array(target) })),
});
const RESULT = /^ *(?:TRY \d+ )?([A-Z][A-Z\d+ -]*?) \[[^\]\n]*\] (?:\([^)\n]*\) )?(\S+) +(\S.*)$/;
const NO_RESULT = /^(SLOW|START|RETRY|DELAY|TERMINATING|SETUP)\b/;

/**
 * `text` is the folder, Cargo's metadata, then what nextest printed. Its JUnit file is not used, since a repository's
 * settings decide where that goes. Tests get the ids that they have under `cargo test`.
 */
export function readNextestLog(text: string, checkout: WorkTreePaths): Findings {
  const [folder = "", described = "", ...lines] = stripVTControlCharacters(text).split("\n");
  const [workspace] = jsonLines(described, metadata);
  const locate = (path: string): string | null => pathInCheckout(checkout, path, workspace?.workspace_root ?? folder);
  const programs = new Map(
    workspace?.packages.flatMap(({ name, targets }) => targets.map((each) => [programId(name, each), each.src_path])),
  );
  const sources = new Set(checkout.sources);
  const start = lines.findIndex((line) => /^ +Starting \d+ tests? across/.test(line));
  if (start < 0) return { runner: "nextest", cases: [], errors: compileErrors(lines.join("\n"), locate) };

  const cases = new Map<string, FoundCase>();
  let summary: string | undefined;
  let current: FoundCase | undefined;
  for (const line of lines.slice(start)) {
    const [, word, program = "", name = ""] = RESULT.exec(line) ?? [];
    if (summary !== undefined) {
      if (word) current = cases.get(`${program} ${name}`);
      else if (current) current.message = `${current.message ?? ""}${line.replace(/^ {4}/, "")}\n`;
    } else if (/^ +Summary \[/.test(line)) summary = line;
    else if (word && !NO_RESULT.test(word)) {
      const unit = locate(programs.get(program) ?? program) ?? program;
      const status = word === "SKIP" ? "skipped" : /^(PASS|LEAK)$/.test(word) ? "passed" : "failed";
      // A retry replaces the try before it, as it does for nextest.
      cases.set(`${program} ${name}`, { unit, name: [name], file: moduleFile(unit, name, sources), status });
    }
  }
  const cutShort = summary === undefined || /\d+\/\d+ tests run/.test(summary);
  return { runner: "nextest", cases: [...cases.values()], errors: [], cutShort };
}

/** What nextest calls the test program of a target. */
function programId(crate: string, { kind: [kind = ""], name }: z.infer<typeof target>): string {
  if (kind === "test") return `${crate}::${name}`;
  return /^(bin|bench|example|custom-build)$/.test(kind) ? `${crate}::${kind}/${name}` : crate;
}
