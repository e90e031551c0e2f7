import type { CallKind } from "../../ecosystems/ci-job.js";

/** Words that mark a command, script, task or step as one that sends something somewhere. */
const PUBLISHES =
  /(^|[^a-z])(publish|deploy|upload|push|notify|announce|release(?![\w-]*[-_]?(mode|build)))(ing|ment|e?s)?($|[^a-z])/i;
const PUBLISHERS =
  /^(gh|aws|az|gcloud|gsutil|twine|vercel|netlify|wrangler|firebase|heroku|flyctl|kubectl|helm|terraform|ssh|scp|rsync|mike|goreleaser|changeset|semantic-release|pkg-pr-new|np|codecov|coveralls|goveralls)\b|^(curl|wget) .*(-X ?(POST|PUT|PATCH|DELETE)|--data|--upload-file|--post-\w+| -[dFT] |codecov)/;

/** Commands by their first words. The first row that matches decides. */
const KINDS: [CallKind, RegExp][] = [
  ["ignored", /(^\S+( \S+)? (--version|-V|version)$)|^(node|npm|yarn|pnpm|ruby) -v$/],
  [
    "ignored",
    /^(echo|printf|ls|cat|pwd|which|command|type|printenv|env|uname|date|df|du|free|nproc|tree|head|tail|wc|grep|sleep|exit|test|\[|id|whoami|diff|sort|cut|tr|tee|awk|jq)( |$)/,
  ],
  ["fetch", /^git clone /],
  [
    "ignored",
    /^(git|docker|docker-compose|podman|corepack|rustup|nvm|pyenv|conda|mamba|brew|choco|apk|yum|dnf|snap|sysctl|systemctl|service|update-alternatives|add-apt-repository|apt-key|locale-gen|lsb_release|u?mount|chown|useradd|virtualenv)( |$)/,
  ],
  ["system", /^apt(-get)?( \S+)* install /],
  ["ignored", /^(apt(-get)?|coverage|nyc|c8|lcov|genhtml|gcovr?|sphinx-build|mkdocs|build|pipx|cibuildwheel)( |$)/],
  [
    "ignored",
    /^(npm|pnpm|yarn) (config|set|ls|list|cache|store|audit|pack|link|why|dedupe|outdated|info)\b|^(npm|pnpm) (i|install|add)( -\S+)*( (npm|pnpm|yarn|corepack)(@\S+)?)+( -\S+)*$/,
  ],
  [
    "ignored",
    /^(uv )?pip (list|freeze|show|check|cache|config|wheel)\b|^uv (venv|python|lock|build|tool|cache|tree)\b|^python -m (venv|ensurepip|site)\b|^(poetry|pdm) (config|env|build|lock|check|self|show)\b|^hatch (env|build)\b|setup\.py .*dist/,
  ],
  [
    "ignored",
    /^go (env|clean|tool cover|list|mod (tidy|verify))\b|^cargo( \+\S+)? (hack|clean|doc|bench|tree|miri|llvm-cov|tarpaulin|audit|deny|package|fuzz)\b/,
  ],
  [
    "variant",
    /^(sed|perl) (\S+ )*-\w*i|^patch |^(uv )?pip uninstall |^cargo( \+\S+)? (update|generate-lockfile)\b|^(npm|pnpm|yarn|bun) (update|up|upgrade|remove|rm|uninstall)\b/,
  ],
  [
    "fetch",
    /^(npm|pnpm|bun) (i|install|add) (\S+ )*(-g|--global)\b|^(go|cargo|gem) install |^(curl|wget) |^playwright install/,
  ],
  ["variant", /^(npm|pnpm|yarn|bun) (i|install|add)( -\S+)* [@a-z]\S*@/],
  [
    "install",
    /^(npm|pnpm|bun) (ci|i|install|add|clean-install|rebuild)\b|^yarn( install\b.*|( -\S+)*)$|^(uv )?pip install |^(uv|pdm|rye|pipenv) sync\b|^(poetry|pdm|pipenv|bundle|composer) install\b|setup\.py (develop|install)|^go (mod download|get)\b|^cargo fetch\b/,
  ],
  [
    "start",
    /^(psql|createdb|createuser|dropdb|pg_isready|redis-cli|redis-server)( |$)|manage\.py migrate|^(alembic upgrade|prisma (migrate|db)|knex migrate)/,
  ],
  [
    "build",
    /^cargo( \+\S+)? (build|check|test (.* )?--no-run)\b|^go build\b|^(cmake|meson (setup|compile)|ninja|autoreconf|\.\/configure|\.\/autogen\.sh|cc|gcc|g\+\+|clang\S*|c\+\+|ar)( |$)/,
  ],
  [
    "test",
    /^(python( -\S+)* -\w*m )?(pytest|py\.test|unittest|nose2|trial|twisted\.trial|stestr)( |$)|(manage\.py|django-admin|-m django|setup\.py) test\b/,
  ],
  [
    "test",
    /^(jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|borp|gotestsum|ctest|rspec|phpunit|bats|prove)( |$)|^(node|tsx)( \S+)* --test\b|^(go|deno|bun|dotnet|mix|swift|meson|dart|zig build) test\b|^cargo( \+\S+)? (test|nextest)\b/,
  ],
  [
    "test",
    /^(\S*\/)?(mvnw?|gradlew?)( \S+)* (test|verify|check|build|install|package)( |$)|^bundle exec (rspec|rake( test| spec|$))/,
  ],
  [
    "check",
    /^(eslint|oxlint|prettier|biome|xo|standard|stylelint|tsd|knip|flake8|ruff|mypy|pyright|pylint|black|isort|codespell|pre-commit|gofmt|golangci-lint|staticcheck|rubocop|shellcheck|clang-format)( |$)|^(vue-)?tsc .*--noEmit|^go (vet|fmt)\b|^cargo( \+\S+)? (fmt|clippy)\b/,
  ],
  ["build", /^(tsc|tsup|rollup|webpack|esbuild|vite build)( |$)|setup\.py build/],
  ["prepare", /^(mkdir|cp|mv|ln|rm|touch|chmod|tar|unzip)( |$)|^go generate\b/],
];

/** What a name says of a script, task or step that is not known otherwise. */
const NAMED: [CallKind, string][] = [
  [
    "ignored",
    "docs?|documentation|bench(mark)?s?|perf|fuzz|e2e|integration|smoke|browsers?|size|examples?|package|dist|report|cache|dump|info|versions?|clean",
  ],
  ["fetch", "install|ensure|download|fetch|bootstrap|deps|dependencies"],
  ["prepare", "generate|gen|codegen|prepare|setup|fixtures?|seed"],
  ["check", "lint(er|ing)?|(go)?vet|(go)?fmt|format(ting)?|style|typecheck|types?|typing|mypy|spell(ing)?"],
  ["build", "build|compile|configure"],
  ["test", "(run|unit|doc)?tests?|testing|specs?|unit|suite"],
  ["check", "check(s|ing)?|verify|validate|diffcheck"],
  ["ignored", "cov(er(age)?)?"],
];

/** Whether a command would publish or deploy. A runner's arguments may name any test. */
export function publishes(line: string): boolean {
  if (PUBLISHERS.test(line)) return true;
  const kind = knownKind(line);
  const words = line.split(" ").filter((word) => !word.startsWith("-"));
  if (/^(\S*\/)?(mvnw?|gradlew?) /.test(line)) return words.some((word) => /^:?(deploy|publish|release)/.test(word));
  return (kind === null || line.startsWith("git ") || line.startsWith("docker ")) && isPublishingName(words.join(" "));
}

export function isPublishingName(name: string): boolean {
  return PUBLISHES.test(name);
}

/** Null for a program that is not known. */
export function knownKind(line: string): CallKind | null {
  return KINDS.find(([, pattern]) => pattern.test(line))?.[0] ?? null;
}

/** By the first of these names that says anything. */
export function kindByName(names: string[]): CallKind | null {
  for (const name of names) {
    const words = name.toLowerCase().split(/[^a-z\d]+/);
    const found = NAMED.find(([, list]) => words.some((word) => new RegExp(`^(${list})$`).test(word)));
    if (found) return found[0];
  }
  return null;
}
