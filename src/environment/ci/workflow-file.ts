import { parse } from "yaml";
import { z } from "zod";
import type { Folder } from "../../ecosystems/folder.js";

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const optionalText = text.optional().catch(undefined);
const texts = z.record(z.string(), text.catch("")).catch({});
const defaults = z
  .object({ run: z.object({ "working-directory": optionalText }) })
  .optional()
  .catch(undefined);
const inputs = z.record(z.string(), z.object({ default: z.unknown().optional() }).catch({})).catch({});

const stepSchema = z.object({
  name: optionalText,
  if: optionalText,
  run: optionalText,
  uses: optionalText,
  shell: optionalText,
  with: texts,
  env: texts,
  "working-directory": optionalText,
  "continue-on-error": optionalText,
});
const steps = z.array(stepSchema).catch([]);

const jobSchema = z.object({
  name: optionalText,
  if: optionalText,
  "runs-on": z.unknown().optional(),
  environment: z.unknown().optional(),
  container: z.unknown().optional(),
  "continue-on-error": optionalText,
  strategy: z.object({ matrix: z.unknown().optional() }).catch({}),
  services: z.record(z.string(), z.object({ image: text, env: texts, ports: z.array(text).catch([]) })).catch({}),
  env: texts,
  defaults,
  steps,
  uses: optionalText,
  with: texts,
});

const events = z.union([
  z.string().transform((name): Record<string, unknown> => ({ [name]: null })),
  z.array(z.string()).transform((names) => Object.fromEntries(names.map((name): [string, unknown] => [name, null]))),
  z.record(z.string(), z.unknown()),
]);
const workflowSchema = z.object({ on: events.catch({}), env: texts, defaults, jobs: z.record(z.string(), jobSchema) });
const actionSchema = z.object({ inputs, runs: z.object({ steps }) });

export type WorkflowStep = z.infer<typeof stepSchema>;
export type WorkflowJob = z.infer<typeof jobSchema>;
export type Workflow = z.infer<typeof workflowSchema>;

export const WORKFLOWS = ".github/workflows/*.{yml,yaml}";

/** Null for a file that GitHub would not run either. */
async function read<T>(root: Folder, path: string, schema: z.ZodType<T>): Promise<T | null> {
  const source = await root.text(path);
  try {
    return schema.parse(parse(source, { logLevel: "error" }));
  } catch {
    return null;
  }
}

export function readWorkflow(root: Folder, path: string): Promise<Workflow | null> {
  return read(root, path, workflowSchema);
}

/** The steps of a composite action in the repository, and its inputs' defaults. */
export async function readAction(
  root: Folder,
  folder: string,
): Promise<{ steps: WorkflowStep[]; inputs: Record<string, unknown> } | null> {
  const path = [`${folder}/action.yml`, `${folder}/action.yaml`].find((each) => root.has(each));
  const action = path ? await read(root, path, actionSchema) : null;
  return action && { steps: action.runs.steps, inputs: defaultsOf(action.inputs) };
}

export function calledInputs({ on }: Workflow): Record<string, unknown> {
  return defaultsOf(z.object({ inputs }).catch({ inputs: {} }).parse(on.workflow_call).inputs);
}

function defaultsOf(declared: z.infer<typeof inputs>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(declared).map(([name, input]) => [name, input.default ?? ""]));
}

/** Whether it runs for ordinary changes, and not only for tags, on a schedule or by hand. */
export function runsOnChanges({ on }: Workflow): boolean {
  const push = z.object({ tags: z.unknown().optional(), branches: z.unknown().optional() }).catch({}).parse(on.push);
  return "pull_request" in on || "merge_group" in on || ("push" in on && (!push.tags || Boolean(push.branches)));
}
