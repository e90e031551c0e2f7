import { type CiRules, instrumentsOf } from "../ci-rules.js";
import { packageScriptOf } from "./ci.js";

const NYC_VALUED = /^(-[rxno]|--(reporter|exclude|include|require|lines|branches|functions|statements|reports?-dir))$/;

export const ciRules: CiRules = {
  commands: [
    ["ignored", /^(node|npm|yarn|pnpm) -v$|^(corepack|nvm|nyc|c8)( |$)/],
    ["ignored", /^(npm|pnpm|yarn) (config|set|ls|list|cache|store|audit|pack|link|why|dedupe|outdated|info)\b/],
    ["ignored", /^(npm|pnpm) (i|install|add)( -\S+)*( (npm|pnpm|yarn|corepack)(@\S+)?)+( -\S+)*$/],
    ["variant", /^(npm|pnpm|yarn|bun) (update|up|upgrade|remove|rm|uninstall)\b/],
    ["fetch", /^(npm|pnpm|bun) (i|install|add) (\S+ )*(-g|--global)\b|^playwright install/],
    ["variant", /^(npm|pnpm|yarn|bun) (i|install|add)( -\S+)* [@a-z]\S*@/],
    ["install", /^(npm|pnpm|bun) (ci|i|install|add|clean-install|rebuild)\b|^yarn( install\b.*|( -\S+)*)$/],
    ["start", /^(prisma (migrate|db)|knex migrate)/],
    ["test", /^(jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|borp)( |$)|^(node|tsx)( \S+)* --test\b|^bun test\b/],
    ["check", /^(eslint|oxlint|prettier|biome|xo|standard|stylelint|tsd|knip)( |$)|^(vue-)?tsc .*--noEmit/],
    ["build", /^(tsc|tsup|rollup|webpack|esbuild|vite build)( |$)/],
  ],
  scriptOf: packageScriptOf,
  aliasIn([first = ""]) {
    const program = first.replace(/^(.*\/)?node_modules\/\.bin\//, "");
    return program === first ? undefined : { program, length: 1 };
  },
  wrappers: [
    { start: ["cross-env"] },
    ...["nyc", "c8"].map((name) => ({ start: [name], valued: NYC_VALUED })),
    ...["npx", "bunx"].map((name) => ({ start: [name], valued: /^(-p|--package)$/ })),
    ...["npm", "pnpm", "yarn"].map((name) => ({ start: [name, "exec"] })),
  ],
  isInstrument: instrumentsOf(
    /(^| )(vitest|jest)\b/,
    /^--(coverage|changed|shard|reporters?=github-actions)/,
    /^--(changed(Since)?|shard)$/,
  ),
};
