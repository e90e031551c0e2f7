import { readFileSync } from "node:fs";
import Handlebars from "handlebars";

const files = new Map<string, Map<string, HandlebarsTemplateDelegate>>();

function load(file: string): Map<string, HandlebarsTemplateDelegate> {
  const [, ...parts] = readFileSync(new URL(`../../prompts/${file}.md`, import.meta.url), "utf8").split(/^# (.+)$/m);
  const sections = new Map<string, HandlebarsTemplateDelegate>();
  for (let index = 0; index < parts.length; index += 2) {
    sections.set(parts[index] ?? "", Handlebars.compile(parts[index + 1], { strict: true, noEscape: true }));
  }
  files.set(file, sections);
  return sections;
}

/** Renders the section under the heading `# SECTION` of `prompts/FILE.md`. A missing variable is an error. */
export function prompt(file: string, section: string, variables: object = {}): string {
  const render = (files.get(file) ?? load(file)).get(section);
  if (!render) throw new Error(`prompts/${file}.md has no section "${section}".`);
  return render(variables).trim();
}
