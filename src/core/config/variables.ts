import { z } from "zod";

/** One of the operator's environment variables. */
export interface VariableDeclaration {
  /** Its description completes the sentence "Set it to …". */
  form: z.ZodType;
  meaning: string;
  /** Read as if the operator had typed it. */
  default?: string;
  /** It is withheld from everything that Fix-Me prints, posts or journals. */
  isSecret?: true;
}

/** Node's fetch gives up after this much silence, whatever we ask for. */
const LONGEST_SILENCE_SECONDS = 300;

/** Whoever uses the value checks it further, if there is more to check. */
const text = z.string();
const positive = z.coerce.number().positive().describe("a number above 0");
const amount = z.coerce.number().min(0).describe("a plain number, 0 or more");
const price = z.coerce.number().min(0).describe("US dollars per million tokens, such as 2.5");
const key = z
  .string()
  .regex(/^[!-~]+$/)
  .describe("the key alone, on one line and without spaces");
const token = z
  .string()
  .regex(/^[!-~]{32,}$/)
  .describe("32 or more ASCII characters with no spaces, such as the output of `openssl rand -hex 24`");
const apiAddress = z
  .url({ protocol: /^https?$/ })
  .regex(/^https?:\/\/[^@?#]+$/i)
  .describe("an http or https address with no password or query, such as http://localhost:11434/v1");
const bytes = z
  .string()
  .regex(/^\d+(\.\d+)?[mg]b?$/i)
  .transform((size) => Math.ceil(Number.parseFloat(size) * (/g/i.test(size) ? 1024 : 1)) * 2 ** 20)
  .pipe(z.number().positive())
  .describe("a size such as 512m or 4g");

function whole(least: number): z.ZodType<number> {
  return z.coerce.number().int().min(least).describe(`a whole number of ${least} or more`);
}

function seconds(most: number): z.ZodType<number> {
  return z.coerce.number().positive().max(most).describe(`a number of seconds, above 0 and at most ${most}`);
}

function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice> {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(choices))
    .describe(`one of ${choices.join(", ")}`);
}

const github = {
  APP_ID: { form: text, meaning: "The App's id." },
  PRIVATE_KEY: { form: text, meaning: "The App's key: PEM, also with `\\n` escapes or in base64.", isSecret: true },
  PRIVATE_KEY_PATH: { form: text, meaning: "The key's file, in place of `PRIVATE_KEY`." },
  WEBHOOK_SECRET: { form: text, meaning: "The App's webhook secret.", isSecret: true },
  WEBHOOK_PROXY_URL: { form: text, meaning: "A smee channel that relays webhooks to a machine with no address." },
  GITHUB_CLIENT_SECRET: { form: text, meaning: "Not used. If it is set, it is kept secret.", isSecret: true },
  GITHUB_TOKEN: { form: text, meaning: "For the command line, on an issue's or a pull request's URL.", isSecret: true },
  GHE_HOST: { form: text, meaning: "A GitHub Enterprise Server. `GIT_SSL_CAINFO` names its authority for git." },
  GHE_PROTOCOL: { form: text, meaning: "How that server is reached: `https` or `http`.", default: "https" },
} satisfies Record<string, VariableDeclaration>;

const service = {
  HOST: { form: text, meaning: "Where the service listens.", default: "localhost" },
  PORT: { form: whole(0), meaning: "Its port. A worker listens only if this is set.", default: "3000" },
  FIX_ME_ENV_FILE: { form: text, meaning: "A file of these variables. The service reads `.env` without it." },
  FIX_ME_DATA: {
    form: text,
    meaning:
      "The folder for the SQLite database, mirrors, caches and bubblewrap's snapshots. Unset: `fix-me` in `XDG_DATA_HOME`, or else in `~/.local/share`.",
  },
  DATABASE_URL: { form: text, meaning: "PostgreSQL in place of SQLite, for many machines.", isSecret: true },
  FIX_ME_CONCURRENCY: {
    form: whole(1),
    meaning: "Runs at once, in this process, besides one verification that nobody asked for.",
    default: "2",
  },
  FIX_ME_MAX_QUEUE: {
    form: whole(1),
    meaning: "Unfinished runs and commands that one installation may have.",
    default: "10000",
  },
  FIX_ME_RETRY_SECONDS: {
    form: positive,
    meaning: "The first delay before a run tries again in an outage. The later delays scale with it.",
    default: "5",
  },
  FIX_ME_WAIT_HOURS: { form: positive, meaning: "How long a run waits for an outage to end.", default: "72" },
  FIX_ME_DISK_GB: {
    form: positive,
    meaning: "The disk quota: 70% for snapshots, 20% for mirrors and caches, 10% for journals.",
    default: "30",
  },
  FIX_ME_KEEP_DAYS: { form: positive, meaning: "How long unused things are kept when they fit.", default: "60" },
  LOG_LEVEL: {
    form: oneOf("trace", "debug", "info", "warn", "error", "fatal", "silent"),
    meaning: "How much is logged: `debug`, `info`, `warn`, `error` or `silent`.",
    default: "info",
  },
  FIX_ME_WEB_TOKEN: { form: token, meaning: "Turns the pages on, and opens them and the metrics.", isSecret: true },
  FIX_ME_METRICS_TOKEN: { form: token, meaning: "Opens the metrics alone, for a scraper.", isSecret: true },
} satisfies Record<string, VariableDeclaration>;

const model = {
  LLM_MODEL: { form: text, meaning: "The model. Without `LLM_BASE_URL`, its prefix chooses the provider." },
  LLM_API_KEY: { form: key, meaning: "The key. Your own server may need none.", isSecret: true },
  OPENAI_API_KEY: { form: key, meaning: "Stands in for `LLM_API_KEY`, for OpenAI itself only.", isSecret: true },
  LLM_BASE_URL: { form: apiAddress, meaning: "The API's address, usually ending in `/v1`." },
  LLM_API: {
    form: oneOf("chat", "responses", "messages", "text"),
    meaning: "`chat`, `responses`, `messages` or `text`. Unset: the provider's own, or else `chat`.",
  },
  LLM_INPUT_PRICE: { form: price, meaning: "US dollars per million input tokens, in place of the price table's." },
  LLM_OUTPUT_PRICE: { form: price, meaning: "The same for output tokens. Set both prices or neither." },
  LLM_CONTEXT_TOKENS: {
    form: z.coerce.number().int().positive().describe("a number of tokens, such as 32768"),
    meaning: "The context window. Unset: the price table's, or else what a refusal says.",
  },
  LLM_VISION: {
    form: z.stringbool().describe("true or false"),
    meaning: "Whether to send images and screenshots. Unset: `true` for well-known families that can see.",
  },
  LLM_IDLE_TIMEOUT: {
    form: seconds(LONGEST_SILENCE_SECONDS),
    meaning: "Seconds without a byte before a call is abandoned. It can only be lowered. SSE comments count.",
    default: String(LONGEST_SILENCE_SECONDS),
  },
  LLM_TIMEOUT: { form: seconds(86_400), meaning: "Seconds for a whole reply.", default: "1800" },
} satisfies Record<string, VariableDeclaration>;

const sandbox = {
  FIX_ME_SANDBOX: {
    form: oneOf("docker", "bubblewrap", "none"),
    meaning: "`docker`, `bubblewrap`, or `none`, which `serve` and `worker` refuse.",
    default: "docker",
  },
  FIX_ME_SANDBOX_MEMORY: { form: bytes, meaning: "One sandbox's memory. Docker allows no swap on top.", default: "4g" },
  FIX_ME_SANDBOX_CPUS: { form: positive, meaning: "Its cores, in Docker.", default: "2" },
  FIX_ME_SANDBOX_PIDS: { form: whole(1), meaning: "Its processes and threads.", default: "2048" },
  FIX_ME_SANDBOX_DISK: { form: bytes, meaning: "What it may write. Unset: half of `FIX_ME_DISK_GB`." },
  FIX_ME_DOCKER_RUNTIME: { form: text, meaning: "Another runtime than the engine's, such as gVisor's `runsc`." },
  DOCKER_HOST: {
    form: text,
    meaning: "`unix://PATH` or `tcp://HOST:PORT`. Docker contexts are not read.",
    default: "unix:///var/run/docker.sock",
  },
  DOCKER_CERT_PATH: { form: text, meaning: "The folder of the certificates for a `tcp://` engine." },
  DOCKER_TLS_VERIFY: { form: text, meaning: "If it is set, a `tcp://` engine is reached by TLS even without those." },
} satisfies Record<string, VariableDeclaration>;

const setup = {
  FIX_ME_SETUP_ALLOW: { form: text, meaning: "Hosts and ranges that set-up may reach though they are not public." },
  FIX_ME_SETUP_MINUTES: { form: positive, meaning: "Set-up's time limit.", default: "20" },
  FIX_ME_SETUP_SECRETS: { form: text, meaning: "Names of variables that every repository's set-up gets as secrets." },
  FIX_ME_SETUP_FILE: { form: text, meaning: "A YAML file of set-up's values by repository. Later matches win." },
  FIX_ME_IMAGES: {
    form: text,
    meaning: "Replaces detected images: `node:*=my/node:22,*=hub.example.com/{image}`. The first match wins.",
  },
} satisfies Record<string, VariableDeclaration>;

const rules = {
  FIX_ME_ALLOWED_OWNERS: {
    form: text,
    meaning: "Events of other users and organisations are dropped unanswered. Set it if your App is public.",
  },
  FIX_ME_ALLOWED_IMAGES: {
    form: text,
    meaning:
      "Any other image ends the run before set-up. A detected image passes by its own name or by the one that `FIX_ME_IMAGES` gives it.",
  },
  FIX_ME_ALLOWED_MODELS: { form: text, meaning: "No request is sent for any other model but `LLM_MODEL`." },
  FIX_ME_ALLOWED_DOMAINS: {
    form: text,
    meaning: "Any other entry of `browser.domains` is dropped. `none` drops them all.",
  },
  FIX_ME_MAX_USD_PER_ISSUE: { form: amount, meaning: "The ceiling over `budget.usd_per_issue` and `--budget`." },
  FIX_ME_MAX_USD_PER_DAY: { form: amount, meaning: "The ceiling over `budget.usd_per_day`." },
  FIX_ME_MAX_USD_PER_MONTH: { form: amount, meaning: "The ceiling over `budget.usd_per_month`." },
  FIX_ME_MAX_TOKENS: { form: amount, meaning: "The ceiling over `budget.tokens`." },
  FIX_ME_MAX_MINUTES: { form: amount, meaning: "The ceiling over `budget.minutes`." },
  FIX_ME_MAX_OPEN_PULL_REQUESTS: { form: amount, meaning: "The ceiling over `budget.open_pull_requests`." },
  FIX_ME_MAX_VERIFICATIONS_PER_DAY: { form: amount, meaning: "The ceiling over `verify.per_day`." },
  FIX_ME_MAX_TUNING_USD_PER_MONTH: { form: amount, meaning: "The ceiling over `tuning.usd_per_month`." },
  FIX_ME_TUNING_MODELS: { form: text, meaning: "The models that paid tuning may try." },
} satisfies Record<string, VariableDeclaration>;

const search = {
  EMBEDDING_MODEL: {
    form: text,
    meaning:
      "A model at the same endpoint as `LLM_MODEL`, in place of the local one. Its calls count against the budget, as `embedder`, at `LLM_INPUT_PRICE` if that is set.",
  },
  FIX_ME_EMBEDDING_DIR: {
    form: text,
    meaning:
      "A copy of `Xenova/all-MiniLM-L6-v2`, with `tokenizer.json`, `tokenizer_config.json` and `onnx/model_quantized.onnx`.",
  },
  HF_ENDPOINT: { form: text, meaning: "The hub to download that model from.", default: "https://huggingface.co" },
  FIX_ME_PROJECTOR: { form: text, meaning: "The soft-token decoder's projector weights." },
  FIX_ME_ENCODER_URL: { form: apiAddress, meaning: "Its encoder: an OpenAI-compatible API." },
  FIX_ME_DECODER_URL: { form: apiAddress, meaning: "Its language model: vLLM's API." },
  // The defaults are the models that xRAG's published projector was trained between.
  FIX_ME_ENCODER_MODEL: {
    form: text,
    meaning: "The encoder's served name.",
    default: "Salesforce/SFR-Embedding-Mistral",
  },
  FIX_ME_DECODER_MODEL: {
    form: text,
    meaning: "The language model's served name.",
    default: "mistralai/Mistral-7B-Instruct-v0.2",
  },
  FIX_ME_ENCODER_KEY: { form: key, meaning: "The encoder's key. It is never sent `LLM_API_KEY`.", isSecret: true },
  FIX_ME_DECODER_KEY: { form: key, meaning: "The language model's key, likewise.", isSecret: true },
} satisfies Record<string, VariableDeclaration>;

export const VARIABLES = { ...github, ...service, ...model, ...sandbox, ...setup, ...rules, ...search };

/** By the heading under which the manual lists them. */
export const VARIABLE_GROUPS: Record<string, Record<string, VariableDeclaration>> = {
  GitHub: github,
  "The service": service,
  "The model": model,
  Sandboxes: sandbox,
  "Set-up": setup,
  "What repositories may have": rules,
  "The search": search,
};
