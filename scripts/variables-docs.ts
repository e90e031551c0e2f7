import { writeFileSync } from "node:fs";
import { VARIABLE_GROUPS } from "../src/core/config/variables.js";
import { table } from "../src/core/markdown/layout.js";

export const VARIABLES_PAGE = new URL("../docs/variables.md", import.meta.url);

const INTRODUCTION = `# Variables

<!-- Written by \`npm run docs\` from src/core/config/variables.ts. -->

The operator sets these in the environment, or in [the .env file](installing.md#the-env-file). A blank one counts as
unset. Lists are separated by commas. A wrong value stops the command at its start, and a nearly right name gets a warning.

Fix-Me also honours the usual [proxy variables](installing.md#behind-a-proxy) and each package manager's
[mirror variables](environments.md#for-operators).`;

export function variablesPage(): string {
  const sections = Object.entries(VARIABLE_GROUPS).map(([heading, group]) => {
    const rows = Object.entries(group).map(([name, { default: usual, meaning }]) => [
      `\`${name}\``,
      usual ? `\`${usual}\`` : "",
      meaning,
    ]);
    return `## ${heading}\n\n${table(["Variable", "Default", "Meaning"], rows)}`;
  });
  return `${[INTRODUCTION, ...sections].join("\n\n")}\n`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(VARIABLES_PAGE, variablesPage());
