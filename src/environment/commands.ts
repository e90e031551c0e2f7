import type { FailedStep } from "../core/environment.js";
import { ExplainedError } from "../core/errors.js";
import type { NetworkFault, Sandbox } from "../core/ports/sandbox.js";
import { secretSpellings } from "../core/secrets.js";
import { chore } from "./chores.js";
import { checkForOutage, networkNotes } from "./network-faults.js";
import type { SetupAccess } from "./operator.js";
import { redact } from "./secrets.js";
import { shortKey } from "./snapshots.js";

/** Names and values in order, so that a later `$PATH` builds on an earlier one. */
export type OrderedVariables = [name: string, value: string][];

const SHOWN_OUTPUT = 8000;
/** Nobody is there to answer an installer's questions. */
const UNATTENDED = { GIT_TERMINAL_PROMPT: "0", DEBIAN_FRONTEND: "noninteractive", PIP_NO_INPUT: "1" };

/** The same sandbox, with these variables on every command. */
export async function withVariables(sandbox: Sandbox, variables: OrderedVariables): Promise<Sandbox> {
  if (variables.length === 0) return sandbox;
  const path = await chore(sandbox, 'printf %s "$PATH"');
  const env: Record<string, string> = {};
  for (const [name, value] of variables) {
    const known: Record<string, string> = { HOME: sandbox.home, ROOT: sandbox.root, PATH: env.PATH ?? path };
    env[name] = value.replace(
      /\$(?:(HOME|ROOT|PATH)\b|\{(HOME|ROOT|PATH)\})/g,
      (text, bare?: string, braced?: string) => known[bare ?? braced ?? ""] ?? text,
    );
  }
  return {
    root: sandbox.root,
    home: sandbox.home,
    tmp: sandbox.tmp,
    run: (command, options) => sandbox.run(command, { ...options, env: { ...env, ...options.env } }),
    readFile: (file, maxBytes) => sandbox.readFile(file, maxBytes),
    writeFile: (file, content) => sandbox.writeFile(file, content),
    snapshot: (name) => sandbox.snapshot(name),
    close: () => sandbox.close(),
  };
}

export interface StepOptions {
  variables: OrderedVariables;
  /** For all the commands together. */
  seconds: number;
  access?: SetupAccess;
}

/** Resolves to a function that runs commands in order, up to the first that fails, and gives that one. */
export async function stepRunner(
  sandbox: Sandbox,
  { variables, seconds, access }: StepOptions,
): Promise<(commands: string[]) => Promise<FailedStep | null>> {
  const deadline = Date.now() + seconds * 1000;
  const reach = access ? [...Object.entries(access.env), ...(await placeCertificates(sandbox, access))] : [];
  const shell = await withVariables(sandbox, [...reach, ...variables]);
  const spellings = secretSpellings(Object.values(access?.secrets ?? {}));
  const faults: NetworkFault[] = [];
  return async (commands) => {
    for (const command of commands) {
      const result = await shell.run(`set -e; ${command}`, {
        timeoutSeconds: Math.max(1, Math.ceil((deadline - Date.now()) / 1000)),
        env: { ...UNATTENDED, ...access?.secrets },
        routes: access?.routes,
        // Far more than is shown, so that the sandbox's clipping cannot cut a secret in two within the part shown.
        outputLimit: 100 * SHOWN_OUTPUT,
      });
      const { exitCode } = result;
      const output = redact(result.output, spellings);
      checkForOutage({ ...result, output });
      faults.unshift(...(result.network?.faults ?? []));
      if (exitCode === 0) continue;
      const ending = exitCode === null ? `Stopped at the time limit of ${seconds} s.` : `Exit status ${exitCode}.`;
      const shown = output.slice(-SHOWN_OUTPUT).trimEnd();
      const notes = result.network ? networkNotes(faults, shown).map((note) => redact(note, spellings)) : [];
      return { command, output: [shown, ending, ...notes].join("\n").trimStart() };
    }
    return null;
  };
}

async function placeCertificates(sandbox: Sandbox, { certificates }: SetupAccess): Promise<OrderedVariables> {
  const fileFor = (bundle: string): string => `${sandbox.tmp}/${shortKey(bundle)}.pem`;
  for (const bundle of new Set(Object.values(certificates))) {
    await sandbox.writeFile(fileFor(bundle), Buffer.from(bundle));
  }
  return Object.entries(certificates).map(([name, bundle]) => [name, fileFor(bundle)]);
}

function stepMessage(key: "setup" | "start", command: string): string {
  return `The ${key} command \`${command}\` failed. Correct \`environment.${key}\` in .github/fix-me.yml, then try again.`;
}

export function configuredSetupError({ command, output }: FailedStep): ExplainedError {
  return new ExplainedError(stepMessage("setup", command), { output });
}

export class StartFailure extends ExplainedError {
  constructor(readonly step: FailedStep) {
    super(stepMessage("start", step.command), { output: step.output });
  }
}
