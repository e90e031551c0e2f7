import { posix } from "node:path";
import { z } from "zod";
import type { EnvironmentPlan } from "../../../core/environment-plan.js";
import type { Repository } from "../../../core/ports/repository.js";
import { shellWord } from "../../../core/shell.js";
import type { Ecosystem, ProjectPlan } from "./ecosystem.js";
import { code, Folder } from "./folder.js";
import { GENERAL_PLAN, generalTest } from "./general.js";
import { go } from "./go.js";
import { maven } from "./maven.js";
import { node } from "./node/node.js";
import { python } from "./python/python.js";
import { rust } from "./rust.js";

const ECOSYSTEMS: Ecosystem[] = [node, python, go, rust, maven];
const MAX_PROJECTS = 8;
const ASIDES = ["**/{.*,doc,docs,website,example,examples,sample,samples,demo,bench*,vendor,third_party}/**"];
const FIXTURES = ["**/{test,tests,testing,testdata,fixtures,__tests__,__fixtures__}/**"];

interface Project {
  ecosystem: Ecosystem;
  folder: Folder;
  sourceFiles: number;
}

/** Plans the environment of the largest project that has tests. It reads the commit's files and runs nothing. */
export async function detectEnvironment(repository: Repository, commit: string): Promise<EnvironmentPlan> {
  const root = await Folder.root(repository, commit);
  const projects = ECOSYSTEMS.flatMap((ecosystem) => findProjects(root, ecosystem))
    .sort((a, b) => b.sourceFiles - a.sourceFiles)
    .slice(0, MAX_PROJECTS);
  const planned = await Promise.all(
    projects.map(async (project) => ({ project, plan: await project.ecosystem.plan(project.folder, root) })),
  );
  const chosen = planned.find(({ plan }) => plan.test !== null) ?? planned[0];
  const plan = chosen ? fromRoot(chosen.plan, chosen.project.folder) : GENERAL_PLAN;
  const image = (await devcontainerImage(root)) ?? plan.image;
  const test = plan.test ?? (await generalTest(root));
  const notes = [
    ...root.notes,
    ...(chosen?.project.folder.notes ?? []),
    ...(chosen ? leftOutNote(chosen.project, projects) : []),
  ];
  return { ...plan, image, test, notes: [...new Set(notes)] };
}

/** The root if it has a manifest; else the outermost folders that have one; else the root if it has loose tests. */
function findProjects(root: Folder, ecosystem: Ecosystem): Project[] {
  const globs = ecosystem.markers.map((marker) => `{,*/,*/*/}${marker}`);
  const marked = new Set(root.matching(globs, [...ASIDES, ...FIXTURES]).map((path) => posix.dirname(path)));
  const outermost = marked.has(".") ? ["."] : [...marked].filter((path) => !marked.has(posix.dirname(path)));
  if (outermost.length === 0 && root.matching(ecosystem.looseTests, ASIDES).length > 0) outermost.push(".");
  return outermost.map((path) => {
    const folder = root.within(path);
    return { ecosystem, folder, sourceFiles: folder.matching(ecosystem.sources, ASIDES).length };
  });
}

function fromRoot(plan: ProjectPlan, folder: Folder): ProjectPlan {
  if (folder.path === ".") return plan;
  const enter = `cd ${shellWord(`./${folder.path}`)}`;
  const run = (command: string): string =>
    /[;|\n]/.test(command) ? `${enter} && { ${command}; }` : `${enter} && ${command}`;
  const paths = (list: string[]): string[] => list.map((path) => folder.fromRoot(path));
  const globPrefix = folder.path.replace(/[^\w/.-]/g, "\\$&");
  return {
    ...plan,
    setup: plan.setup.map(run),
    manifests: paths(plan.manifests),
    refresh: plan.refresh.map(run),
    build: plan.build.map(run),
    test: plan.test && run(plan.test),
    format: plan.format.map(({ command, files }) => ({
      command: command.includes("{files}") ? command : run(command),
      files: files.map((glob) => `${globPrefix}/${glob}`),
    })),
    checks: plan.checks.map(run),
    resolvers: plan.resolvers.map((resolver) => ({
      manifests: paths(resolver.manifests),
      lockfiles: paths(resolver.lockfiles),
      command: run(resolver.command),
    })),
  };
}

function leftOutNote(chosen: Project, projects: Project[]): string[] {
  const others = projects.filter((project) => project !== chosen && project.sourceFiles > 0);
  if (others.length === 0) return [];
  const name = ({ ecosystem, folder }: Project): string =>
    `the ${ecosystem.name} project ${folder.path === "." ? "at the root" : `in ${code(folder.path)}`}`;
  return [
    `Only ${name(chosen)} was detected for set-up and tests. Left out: ${others.map(name).join(", ")}. ` +
      "To cover more, set `environment.image`, `setup` and `test` in `.github/fix-me.yml`.",
  ];
}

const devcontainerSchema = z.object({
  image: z
    .string()
    .regex(/^\w[\w./:@-]*$/)
    .optional(),
  features: z.object({}).loose().default({}),
});

async function devcontainerImage(root: Folder): Promise<string | undefined> {
  const [path] = [".devcontainer/devcontainer.json", ".devcontainer.json"].filter((file) => root.has(file));
  if (!path) return undefined;
  const { image, features } = await root.parse(path, "json", devcontainerSchema);
  // Features are not installed, so an image that gets its language from one would be unable to run the tests.
  const addsLanguage = Object.keys(features).some((name) => /\/(node|python|go|rust|java)(:|$)/.test(name));
  if (image && !(addsLanguage && /\/base\b|^(ubuntu|debian)\b/.test(image))) return image;
  root.notes.add(`${code(path)} names no ready-made image with the project's language, so a standard image was used.`);
  return undefined;
}
