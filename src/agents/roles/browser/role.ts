import { verbatim } from "../../../core/markdown/safe.js";
import { clip } from "../../../core/text.js";
import type { JudgingContext } from "../../loop/context.js";
import { prompt } from "../../loop/prompts.js";
import { bash } from "../../tools/bash.js";
import type { Specialist } from "../../tools/delegate.js";
import type { AnyTool } from "../../tools/tool.js";
import { browse } from "./browse.js";
import { type Chromium, findChromium } from "./driver.js";
import { readPage } from "./read-page.js";

export interface Browsing {
  role: Specialist | null;
  /** For the maintainer, as Markdown. */
  note: string | null;
}

/** The browsing role, with those of its tools that the settings ask for and that work here. */
export async function browsingRole(context: JudgingContext): Promise<Browsing> {
  const { enabled, domains } = context.config.browser;
  const chromium = enabled ? await context.journal.step("browser", "browser", () => tryChromium(context)) : null;
  const app = chromium?.kind === "found" && chromium.program;
  const tools: AnyTool[] = [...(app ? [browse, bash] : []), ...(domains.length > 0 ? [readPage(domains)] : [])];
  const words = (section: string): string => prompt("browser", section, { app, domains: domains.join(", ") });
  return {
    role:
      tools.length > 0 ? { name: "browser", description: words("description"), system: words("system"), tools } : null,
    note: chromium?.kind === "lacking" ? noteOn(chromium) : null,
  };
}

async function tryChromium({ environment, signal }: JudgingContext): Promise<Chromium> {
  const sandbox = await environment.open(signal);
  try {
    return await findChromium(sandbox);
  } finally {
    await sandbox.close();
  }
}

function noteOn({ reason, output }: Extract<Chromium, { kind: "lacking" }>): string {
  const note =
    `\`browser.enabled\` is set, but the agents had no browser in the sandbox: ${reason}. ` +
    "Name an `environment.image` with `chromium` and Node 20 or later on its `PATH`; without Docker, install them where Fix-Me runs.";
  return output ? `${note}\n\n${verbatim(clip(output, 1500))}` : note;
}
