import { z } from "zod";
import { DEBIAN_PACKAGE } from "../environment.js";
import { isSchedule } from "../schedule.js";
import { agentlessSchema } from "./agentless.js";
import { browserSchema, DOMAIN } from "./browser.js";
import { searchSchema } from "./search.js";
import { delegationSchema, reviewSchema } from "./teamwork.js";

const text = z.string().trim().min(1);
const optionalText = (description: string) => text.nullable().default(null).describe(description);
// YAML reads the shell's `true`, a common way to say "nothing", as a boolean.
const command = z.union([text, z.literal(true).transform(String)]);
const commands = (description: string) =>
  z
    .union([command, z.array(command)], { error: "expected a shell command or a list of them" })
    .nullable()
    .default(null)
    .describe(description);
const dollars = (amount: number, description: string) => z.number().min(0).default(amount).describe(description);

export const PROMPT_VARIANTS = ["default", "methodical"] as const;

const agent = (steps: number) =>
  z
    .strictObject({
      steps: z.int().min(1).default(steps).describe("Model calls in one conversation."),
      model: optionalText("This agent's model; `null` is the top-level `model`."),
      temperature: z.number().min(0).max(2).nullable().default(null).describe("`null` sends none."),
      reasoning_effort: z
        .enum(["none", "minimal", "low", "medium", "high", "xhigh"])
        .nullable()
        .default(null)
        .describe("`null` sends none."),
      prompt: z
        .enum(PROMPT_VARIANTS)
        .default("default")
        .describe("`methodical` asks for evidence before each conclusion, at the price of more steps."),
      max_output_tokens: z.int().min(1).default(8192).describe("The longest reply, reasoning included."),
    })
    .prefault({});

const budget = z.strictObject({
  usd_per_issue: dollars(2, "US dollars for each run."),
  usd_per_day: dollars(20, "US dollars for the repository in a UTC day."),
  usd_per_month: dollars(100, "US dollars for the repository in a UTC month."),
  tokens: z
    .int()
    .min(0)
    .default(5_000_000)
    .describe("Input and output tokens for each run. Binds when no price is known."),
  minutes: z.number().positive().max(1440).default(30).describe("Working time for each run; waiting is not counted."),
  open_pull_requests: z
    .int()
    .min(1)
    .default(5)
    .describe("How many of Fix-Me's pull requests may be open; further issues wait their turn."),
});

const environment = z.strictObject({
  image: optionalText("The container image, which needs bash, git and tar; `null` detects it."),
  packages: z
    .array(z.string().regex(DEBIAN_PACKAGE, "expected the name of a Debian package, such as libpq-dev"))
    .nullable()
    .default(null)
    .describe("Debian packages to add to a Docker image; `null` takes those that the project's CI installs."),
  setup: commands("Installs dependencies, with network, on the base commit alone; `null` detects it."),
  start: commands("Starts services that tests need, inside each sandbox."),
  build: commands("Runs before each judging; `null` detects it."),
  test: commands("Runs the existing tests; `null` detects it."),
  format: commands("Formats the changed files, for which `{files}` stands; `null` detects it."),
  checks: commands("Linters and type checkers: those that pass on base must still pass; `null` detects them."),
  env: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/, "expected a variable name of letters, digits and underscores"),
      z.union([z.string(), z.number(), z.boolean()], { error: "expected text" }).transform(String),
    )
    .default({})
    .describe("Variables for every command. The model can read them, so put no secret here."),
  hosts: z
    .array(z.string().trim().toLowerCase().regex(DOMAIN, "expected a host such as go.uber.org or *.example.com"))
    .default([])
    .describe("Hosts that a patch's new dependencies may come from, besides those that the repository uses."),
});

const pullRequest = z.strictObject({
  draft: z
    .union([z.literal("auto"), z.boolean()], { error: "expected auto, true or false" })
    .default("auto")
    .describe("`auto` opens a draft when the patch is unverified. A held pull request is always a draft."),
  sign_off: z.boolean().default(false).describe("Adds a `Signed-off-by` line to each commit."),
  branch_prefix: text
    .max(100)
    .regex(/^(\w[\w-]*\/)+$/, "expected letters, digits and hyphens that end in a slash, such as bot/")
    .default("fix-me/")
    .describe("Starts the name of each of Fix-Me's branches, as in `fix-me/issue-12`."),
  trailers: z
    .array(text.regex(/^\w+(-\w+)+: \S.*$/, 'expected a line in quotes, such as "Assisted-by: Fix-Me ({model})"'))
    .default([])
    .describe("Lines that end each commit's message, such as `Assisted-by: Fix-Me ({model})`."),
  labels: z.array(text.max(50)).default([]).describe("Labels for each pull request."),
  reviewers: z
    .array(text.regex(/^@?[\w-]+(\/[\w.-]+)?$/, "expected a login, or a team as org/team"))
    .default([])
    .describe("People, and teams as `org/team`, who are asked for a review besides whoever started the run."),
  ci: z
    .enum(["auto", "run", "hold"])
    .default("auto")
    .describe(
      "Whether the pull request is held: a draft whose workflows wait. `auto` holds it when an outsider's words reached an agent.",
    ),
  ci_repairs: z
    .int()
    .min(0)
    .max(10)
    .default(2)
    .describe("How many times failing CI starts a repair of one pull request."),
  ignore_checks: z
    .array(text)
    .default([])
    .describe("Names of checks that a repair neither mends nor waits for. `*` stands for any text."),
  protected_paths: z
    .array(text)
    .default([
      ".github/workflows/**",
      ".github/actions/**",
      ".github/fix-me.yml",
      ".github/fix-me.yaml",
      ".github/fix-me/**",
    ])
    .describe(
      "Globs for the files that no patch may change. The local actions that a protected workflow uses are protected too.",
    ),
});

const tuning = z.strictObject({
  schedule: text
    .refine(isSchedule, "expected weekly, never or a cron expression of five fields, such as 0 3 * * 1")
    .default("weekly")
    .describe("`weekly`, `never` or a cron expression, in UTC."),
  usd_per_month: dollars(0, "US dollars for paid trials; 0 tunes from past runs' journals only."),
});

const challenge = z.strictObject({
  rounds: z.int().min(0).max(10).default(1).describe("How often a passing patch is challenged; 0 turns it off."),
  steps: z.int().min(1).default(15).describe("Model calls in one challenge."),
});

const evidence = z.strictObject({
  minutes: z
    .number()
    .min(0)
    .max(1440)
    .default(2)
    .describe("Minutes for coverage, reverts, mutants and bisecting together; 0 turns them off."),
});

const verify = z.strictObject({
  pull_requests: z
    .enum(["command", "always"])
    .default("command")
    .describe("`command` verifies a pull request on `/fix-me verify`; `always` verifies every push to every one."),
  per_day: z.int().min(0).default(50).describe("Verifications that nobody asked for, in a UTC day."),
});

export const configSchema = z.strictObject({
  label: text.default("fix-me").describe("The label that starts a run."),
  outcome_label: z.boolean().default(true).describe("Puts a label such as `fix-me: needs info` on each issue."),
  model: optionalText("The model; `null` is the operator's `LLM_MODEL`."),
  pipeline: z.enum(["two-agent", "agentless"]).default("two-agent").describe("How a fix is looked for."),
  base_branch: optionalText("The branch to fix; `null` is the default branch."),
  budget: budget.prefault({}),
  environment: environment.prefault({}),
  agents: z.strictObject({ reporter: agent(40), fixer: agent(60) }).prefault({}),
  agentless: agentlessSchema.prefault({}),
  search: searchSchema.prefault({}),
  delegation: delegationSchema.prefault({}),
  review: reviewSchema.prefault({}),
  browser: browserSchema.prefault({}),
  challenge: challenge.prefault({}),
  evidence: evidence.prefault({}),
  verify: verify.prefault({}),
  pull_request: pullRequest.prefault({}),
  tuning: tuning.prefault({}),
});

export type Config = z.infer<typeof configSchema>;
export type AgentSettings = Config["agents"]["fixer"];
export type Budget = Config["budget"];
