import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import Handlebars from "handlebars";

const FOLDER = new URL("../../../pages/", import.meta.url);
// Browsers hash an inline style or script after turning its line endings into \n.
const read = (name: string): string => readFileSync(new URL(name, FOLDER), "utf8").replaceAll("\r\n", "\n");
const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const style = read("style.css");
const script = read("live.js");
const templates = Object.fromEntries(
  readdirSync(FOLDER)
    .filter((name) => name.endsWith(".hbs"))
    // Indenting a partial would indent the text inside its <pre> too.
    .map((name) => [name.replace(".hbs", ""), Handlebars.compile(read(name), { preventIndent: true })]),
);

const SELF_CONTAINED = `default-src 'none'; style-src ${hashOf(style)}; img-src data:; base-uri 'none'`;
/** A page holds all that it needs, and so a saved one may neither run nor load anything. */
const FILE_POLICY = `${SELF_CONTAINED}; form-action 'none'`;
export const SITE_POLICY = `${SELF_CONTAINED}; script-src ${hashOf(script)}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'`;

export interface Page {
  /** Names `pages/NAME.hbs`. */
  template: string;
  title: string;
  view: object;
}

function render({ template, title, view }: Page, frame: object): string {
  const options = { partials: templates };
  const main = templates[template]?.(view, options);
  return templates.layout?.({ ...frame, title, main, style }, options) ?? "";
}

export function sitePage(page: Page): string {
  const links = [
    { href: "/", name: "Runs", current: page.template === "runs" },
    { href: "/spend", name: "Spend", current: page.template === "spend" },
    { href: "/tuning", name: "Tuning", current: page.template === "tuning" },
  ];
  return render(page, { links, script });
}

export function filePage(page: Page): string {
  return render(page, { policy: FILE_POLICY });
}
