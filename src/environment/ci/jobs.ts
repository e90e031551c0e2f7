import { posix } from "node:path";
import { CI_RULES } from "../../ecosystems/ecosystems.js";
import { type Folder, isWithin } from "../../ecosystems/folder.js";
import { type Contexts, holds, interpolate, pullRequestContexts, resolved, usesSecrets } from "./expressions.js";
import { type Cell, cellsOf } from "./matrix.js";
import { type CiService, servicesOf } from "./services.js";
import {
  calledInputs,
  readAction,
  readWorkflow,
  runsOnChanges,
  WORKFLOWS,
  type Workflow,
  type WorkflowJob,
  type WorkflowStep,
} from "./workflow-file.js";

/** A step that runs a script, with its expressions evaluated. */
export interface ScriptStep {
  name: string;
  script: string;
  /** From the repository's root. */
  folder: string;
  env: Record<string, string>;
  usesSecrets: boolean;
  mayFail: boolean;
}

/** One Linux cell of a workflow's job. */
export interface LinuxJob {
  file: string;
  id: string;
  /** All that it is called: its file, id and name. */
  title: string;
  onPullRequests: boolean;
  /** It works on what another job made, which is not to be had here. */
  needsArtifact: boolean;
  steps: ScriptStep[];
  /** The steps in each other cell of its matrix, but for unusual ones. */
  otherCells(): Promise<ScriptStep[][]>;
  services: CiService[];
  versions: Record<string, string[]>;
}

/** The runtime that the project needs, and the version that would be chosen without a workflow. */
export interface Preference {
  runtime: string;
  version: string;
}

interface Place {
  root: Folder;
  file: string;
  workflow: Workflow;
  contexts: Contexts;
  onPullRequests: boolean;
  preference: Preference;
}

const DEEPEST = 4;
const OTHER_SYSTEM = /windows|macos|mac-/i;
/** A name such as "Lint, test and pack", whose other duties do not make the tests a sideline. */
const LISTS_TESTS = /^tests?(,| &| and) |(,| &| and) tests?(,| &| and |$)/i;
/** Values of a matrix that mark a cell as an edge of what is supported. */
const UNUSUAL =
  /pypy|graal|nightly|beta|canary|experimental|\b(dev|main|master|next|head|rc|min\w*|lowest|oldest|arm\w*|aarch64|i686|musl|wasm\w*|mingw|lint|docs?)\b|\dt\b|valgrind|saniti|race/i;

/** The jobs that run on Linux for a pull request or a push, each in its most ordinary cell. */
export async function linuxJobs(root: Folder, repository: string, preference: Preference): Promise<LinuxJob[]> {
  const jobs: LinuxJob[] = [];
  for (const file of root.matching([WORKFLOWS])) {
    const workflow = await readWorkflow(root, file);
    if (!workflow || !runsOnChanges(workflow)) continue;
    const onPullRequests = "pull_request" in workflow.on;
    const contexts = pullRequestContexts(repository);
    jobs.push(...(await jobsOf({ root, file, workflow, contexts, onPullRequests, preference }, 0)));
  }
  return jobs;
}

async function jobsOf(place: Place, depth: number): Promise<LinuxJob[]> {
  const jobs: LinuxJob[] = [];
  for (const [id, job] of Object.entries(place.workflow.jobs)) {
    // A job with an `environment` deploys to it.
    if (job.environment !== undefined || !holds(job.if, place.contexts)) continue;
    const cells = rankedCells(job, place);
    const [cell] = cells;
    if (!cell) continue;
    const contexts = { ...place.contexts, matrix: cell };
    if (job.uses === undefined) {
      const read = await readJob(place, job, contexts);
      const name = LISTS_TESTS.test(job.name ?? "") ? "test" : (job.name ?? "");
      const title = [posix.parse(place.file).name, id, name].join(" ").replace(/\$\{\{.*?\}\}/g, "");
      const { file, onPullRequests } = place;
      const others = cells.flatMap((matrix) => versionsIn(job.steps, { ...contexts, matrix }));
      const otherCells = async (): Promise<ScriptStep[][]> => {
        const usual = cells.slice(1).filter((matrix) => odditiesOf(matrix) <= odditiesOf(cell));
        const all = await Promise.all(usual.map((matrix) => readJob(place, job, { ...contexts, matrix })));
        return all.map((each) => each?.steps ?? []);
      };
      if (read)
        jobs.push({
          file,
          id,
          title,
          onPullRequests,
          needsArtifact: job.steps.some(({ uses }) => uses?.startsWith("actions/download-artifact")),
          otherCells,
          ...read,
          versions: byRuntime([...read.versions, ...others]),
        });
    } else if (job.uses.startsWith("./") && depth < DEEPEST) {
      const file = posix.normalize(job.uses);
      const workflow = await readWorkflow(place.root, file);
      if (!workflow) continue;
      const given = Object.entries(job.with).map(([name, value]) => [name, booleanOr(interpolate(value, contexts))]);
      const inputs = { ...calledInputs(workflow), ...Object.fromEntries(given) };
      jobs.push(...(await jobsOf({ ...place, file, workflow, contexts: { ...place.contexts, inputs } }, depth + 1)));
    }
  }
  return jobs;
}

function booleanOr(text: string): string | boolean {
  return text === "true" || (text !== "false" && text);
}

function rankedCells(job: WorkflowJob, { contexts, preference }: Place): Cell[] {
  return cellsOf(job.strategy.matrix, contexts)
    .flatMap((matrix) => {
      const inCell = { ...contexts, matrix };
      const machine = interpolate(JSON.stringify(job["runs-on"] ?? Object.values(matrix)), inCell);
      const mayFail = booleanOr(interpolate(job["continue-on-error"] ?? "false", inCell)) === true;
      if (OTHER_SYSTEM.test(machine)) return [];
      const version = versionsIn(job.steps, inCell).find(([runtime]) => runtime === preference.runtime)?.[1];
      return { matrix, cost: 1000 * (odditiesOf(matrix) + Number(mayFail)) + distance(version, preference.version) };
    })
    .sort((a, b) => a.cost - b.cost)
    .map(({ matrix }) => matrix);
}

function odditiesOf(cell: Cell): number {
  return Object.values(cell).filter((value) => UNUSUAL.test(JSON.stringify(value))).length;
}

function distance(version: string | undefined, preferred: string): number {
  const rank = (text: string): number => {
    const [major = "", minor = "0"] = text.split(".");
    // Python and Go count their releases in the second number.
    return Number(major) > 3 ? Number(major) : Number.parseInt(minor, 10);
  };
  return Math.abs(rank(version ?? "") - rank(preferred)) || 0;
}

/** What actions such as `actions/setup-node` are asked for. */
function versionsIn(steps: WorkflowStep[], contexts: Contexts): [runtime: string, version: string][] {
  return steps.flatMap((step) =>
    Object.entries(step.with).flatMap(([input, value]): [string, string][] => {
      const runtime = /^(\w+)-version$/.exec(input)?.[1];
      // Of several, the last is the default.
      return runtime ? [[runtime, interpolate(value, contexts).trim().split("\n").at(-1) ?? ""]] : [];
    }),
  );
}

function byRuntime(versions: [string, string][]): Record<string, string[]> {
  const of = (runtime: string): string[] => versions.flatMap(([each, version]) => (each === runtime ? version : []));
  return Object.fromEntries(versions.map(([runtime]) => [runtime, [...new Set(of(runtime))]]));
}

function withEnv(
  contexts: Contexts,
  outer: Record<string, string>,
  own: Record<string, string>,
): Record<string, string> {
  const entries = Object.entries(own).map(([name, value]) => [name, interpolate(value, { ...contexts, env: outer })]);
  return { ...outer, ...Object.fromEntries(entries) };
}

/** Null for a job that tests another repository. */
async function readJob(
  { root, workflow }: Place,
  job: WorkflowJob,
  cellContexts: Contexts,
): Promise<(Pick<LinuxJob, "steps" | "services"> & { versions: [string, string][] }) | null> {
  const checkouts = job.steps.filter(({ uses }) => uses?.startsWith("actions/checkout")).map((step) => step.with);
  const own = checkouts.find(({ repository }) => repository === undefined || repository.includes("github."));
  if (checkouts.length > 0 && (!own || (own.path && checkouts.length > 1))) return null;

  const { services, ports, onLoopback } = servicesOf(job, cellContexts);
  const jobContexts = { ...cellContexts, job: { services: ports } };
  const jobEnv = withEnv(jobContexts, withEnv(jobContexts, {}, workflow.env), job.env);
  const inWorkspace = (path: string): string =>
    posix.join(".", interpolate(path, { ...jobContexts, env: jobEnv }).replace(/^\$ROOT/, ""), ".");
  const top = inWorkspace(own?.path ?? ".");
  const steps: ScriptStep[] = [];
  const versions: [string, string][] = [];

  async function visit(list: WorkflowStep[], outer: Contexts, outerEnv: Record<string, string>, depth: number) {
    for (const step of list) {
      const env = withEnv(outer, outerEnv, step.env);
      const contexts = { ...outer, env };
      if (!holds(step.if, contexts)) continue;
      versions.push(...versionsIn([step], contexts));
      const script = scriptOf(step, contexts);
      if (script !== null) {
        const usual = depth === 0 ? (job.defaults ?? workflow.defaults)?.run["working-directory"] : undefined;
        const folder = inWorkspace(interpolate(step["working-directory"] ?? usual ?? top, contexts));
        steps.push({
          name: interpolate(step.name ?? "", contexts),
          script,
          folder: isWithin(folder, top) ? posix.relative(`/${top}`, `/${folder}`) || "." : folder,
          env: onLoopback(env),
          usesSecrets: usesSecrets(step),
          mayFail: Boolean(booleanOr(String(resolved(step["continue-on-error"], contexts) ?? false))),
        });
      } else if (step.uses?.startsWith("./") && depth < DEEPEST) {
        const folder = posix.join(step.uses, ".");
        const action = await readAction(root, folder);
        if (!action || /publish|deploy|release/i.test(folder)) continue;
        const inputs = { ...action.inputs, ...withEnv(contexts, env, step.with) };
        const github = { ...Object(outer.github), action_path: `$ROOT/${folder}` };
        await visit(
          action.steps,
          { ...outer, inputs, github },
          { ...env, GITHUB_ACTION_PATH: github.action_path },
          depth + 1,
        );
      }
    }
  }

  await visit(job.steps, jobContexts, jobEnv, 0);
  return { steps, services, versions };
}

/** A step's Bash. Of other repositories' actions, only those that wrap a command or a list of packages are read. */
function scriptOf({ run, shell, uses = "", with: given }: WorkflowStep, contexts: Contexts): string | null {
  const isBash = /^(ba)?sh\b|^$/.test(interpolate(shell ?? "", contexts));
  if (run !== undefined) return isBash ? interpolate(run, contexts) : null;
  const script =
    CI_RULES.flatMap((rules) => rules.commandOfAction?.(uses, given) ?? [])[0] ||
    (/apt/.test(uses) && given.packages && `apt-get install ${given.packages.replace(/\s+/g, " ")}`) ||
    (/retry|xvfb/i.test(uses) && (given.command ?? given.run));
  return script ? interpolate(script, contexts) : null;
}
