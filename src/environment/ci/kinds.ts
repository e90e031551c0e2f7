import type { CallKind } from "../../ecosystems/ci-job.js";
import type { CommandKinds } from "../../ecosystems/ci-rules.js";
import { CI_RULES } from "../../ecosystems/ecosystems.js";

/** Words that mark a command, script, task or step as one that sends something somewhere. */
const PUBLISHES =
  /(^|[^a-z])(publish|deploy|upload|push|notify|announce|release(?![\w-]*[-_]?(mode|build)))(ing|ment|e?s)?($|[^a-z])/i;
const PUBLISHERS =
  /^(gh|aws|az|gcloud|gsutil|twine|vercel|netlify|wrangler|firebase|heroku|flyctl|kubectl|helm|terraform|ssh|scp|rsync|mike|goreleaser|changeset|semantic-release|pkg-pr-new|np|codecov|coveralls|goveralls)\b|^(curl|wget) .*(-X ?(POST|PUT|PATCH|DELETE)|--data|--upload-file|--post-\w+| -[dFT] |codecov)/;

const KINDS: CommandKinds = [
  ["ignored", /^\S+( \S+)? (--version|-V|version)$/],
  [
    "ignored",
    /^(echo|printf|ls|cat|pwd|which|command|type|printenv|env|uname|date|df|du|free|nproc|tree|head|tail|wc|grep|sleep|exit|test|\[|id|whoami|diff|sort|cut|tr|tee|awk|jq)( |$)/,
  ],
  ["fetch", /^(git clone|curl|wget) /],
  ["system", /^apt(-get)?( \S+)* install /],
  [
    "ignored",
    /^(git|docker|docker-compose|podman|apt(-get)?|brew|choco|apk|yum|dnf|snap|sysctl|systemctl|service|update-alternatives|add-apt-repository|apt-key|locale-gen|lsb_release|u?mount|chown|useradd)( |$)/,
  ],
  ["variant", /^(sed|perl) (\S+ )*-\w*i|^patch /],
  ["start", /^(psql|createdb|createuser|dropdb|pg_isready|redis-cli|redis-server)( |$)/],
  ["check", /^(codespell|pre-commit|shellcheck)( |$)/],
  ["prepare", /^(mkdir|cp|mv|ln|rm|touch|chmod|tar|unzip)( |$)/],
  ...CI_RULES.flatMap(({ commands }) => commands),
  // The tools of languages that have no ecosystem here.
  ["install", /^composer install\b/],
  ["test", /^(phpunit|bats|prove)( |$)|^(deno|dotnet|mix|swift|dart|zig build) test\b/],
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
  const [known] = CI_RULES.flatMap((rules) => rules.publishes?.(words) ?? []);
  if (known !== undefined) return known;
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
