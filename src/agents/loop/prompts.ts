import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import Handlebars from "handlebars";
import type { Patch } from "../../core/report.js";
import { clip } from "../../core/text.js";

const FOLDER = new URL("../../../prompts/", import.meta.url);
const files = new Map<string, Map<string, HandlebarsTemplateDelegate>>();

function load(file: string): Map<string, HandlebarsTemplateDelegate> {
  const [, ...parts] = readFileSync(new URL(`${file}.md`, FOLDER), "utf8").split(/^# (.+)$/m);
  const sections = new Map<string, HandlebarsTemplateDelegate>();
  for (let index = 0; index < parts.length; index += 2) {
    sections.set(parts[index] ?? "", Handlebars.compile(parts[index + 1], { strict: true, noEscape: true }));
  }
  files.set(file, sections);
  return sections;
}

/** From `prompts/ROLE.VARIANT.md`. A role that borrows an agent's settings has no such file, and keeps its own. */
export function systemPrompt(role: string, variant: string): string {
  const varied = `${role}.${variant}`;
  return prompt(existsSync(new URL(`${varied}.md`, FOLDER)) ? varied : role, "system");
}

/** Differs whenever any prompt does, so that what was measured with other prompts is not taken for current. */
export function promptsDigest(): string {
  const hash = createHash("sha256");
  for (const name of readdirSync(FOLDER).sort()) hash.update(readFileSync(new URL(name, FOLDER)));
  return hash.digest("hex");
}

/** Renders the section under the heading `# SECTION` of `prompts/FILE.md`. A missing variable is an error. */
export function prompt(file: string, section: string, variables: object = {}): string {
  const render = (files.get(file) ?? load(file)).get(section);
  if (!render) throw new Error(`prompts/${file}.md has no section "${section}".`);
  return render(variables).trim();
}

/** A patch as a prompt shows it. */
export function diffOf(patch: Patch, limit = 8000): string {
  return clip(Buffer.from(patch, "base64").toString(), limit);
}
