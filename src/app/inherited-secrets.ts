import { providerOfKey, providerOfModel } from "../adapters/models/providers.js";
import { listed, OWN_CREDENTIALS, type Variables } from "../core/variables.js";

/** These make programs load other code, or trust any server. */
const CHANGES_PROGRAMS = /^(LD_|DYLD_|GIT_(?!SSL_CAINFO)|NODE_(OPTIONS|PATH|TLS_)|BASH_ENV$|ENV$|FIX_ME_ENV_FILE$)/;

/** Each variable that names a host, with the secrets that are sent to it or through it. */
const DESTINATIONS: [RegExp, string[]][] = [
  [/^LLM_BASE_URL$/, ["LLM_API_KEY"]],
  [/^GHE_(HOST|PROTOCOL)$/, ["GITHUB_TOKEN", "PRIVATE_KEY", "PRIVATE_KEY_PATH"]],
  [/^FIX_ME_ENCODER_URL$/, ["FIX_ME_ENCODER_KEY"]],
  [/^FIX_ME_DECODER_URL$/, ["FIX_ME_DECODER_KEY"]],
  [/^DATABASE_URL$/, ["PGPASSWORD", "PGPASSFILE"]],
  [/^PGHOST$/, ["PGPASSWORD", "PGPASSFILE", "DATABASE_URL"]],
  [/^DOCKER_HOST$/, ["DOCKER_CERT_PATH", "FIX_ME_SETUP_SECRETS", "FIX_ME_SETUP_FILE"]],
  [
    /^(HTTPS?|ALL)_PROXY$/i,
    [
      ...OWN_CREDENTIALS.filter((name) => /(_KEY|GITHUB_TOKEN)$/.test(name)),
      "PRIVATE_KEY_PATH",
      "FIX_ME_SETUP_SECRETS",
      "FIX_ME_SETUP_FILE",
    ],
  ],
  [/INDEX|REGISTRY|MIRROR|^GOPROXY$|^RUSTUP_/i, ["FIX_ME_SETUP_SECRETS", "FIX_ME_SETUP_FILE"]],
];

/**
 * Applies a file that nobody named, such as the .env of a repository that was just cloned. It may bring its own hosts
 * and its own secrets, but a secret of the environment is never sent to a host of the file's: that secret is dropped.
 * Returns what was left out and why, for the operator.
 */
export function applyUnnamedFile(env: Variables, file: Record<string, string>): string[] {
  const taken = Object.keys(file).filter((name) => file[name] && !env[name]);
  const ignored = taken.filter((name) => CHANGES_PROGRAMS.test(name));
  const notes = ignored.map((name) => `${name} in .env is ignored, since it changes how programs run.`);
  for (const name of taken) {
    for (const secret of secretsSentBy(name, env, file)) {
      if (!env[secret] || env[secret] === file[secret]) continue;
      delete env[secret];
      notes.push(`${secret} from the environment is not used, since ${name} in .env would decide where it goes.`);
    }
  }
  for (const [name, value] of Object.entries(file)) if (!ignored.includes(name)) env[name] ||= value;
  return notes;
}

function secretsSentBy(name: string, env: Variables, file: Record<string, string>): string[] {
  if (name === "FIX_ME_SETUP_SECRETS") return listed(file[name]);
  if (name === "LLM_MODEL" && !env.LLM_BASE_URL) {
    // The model's name then chooses the provider, which may have only a key that is plainly its own.
    const issuer = providerOfKey(env.LLM_API_KEY?.trim() ?? "");
    return issuer && issuer === providerOfModel(file[name]?.trim() ?? "") ? [] : ["LLM_API_KEY"];
  }
  return DESTINATIONS.flatMap(([destination, secrets]) => (destination.test(name) ? secrets : []));
}
