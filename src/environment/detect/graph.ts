import { posix } from "node:path";
import picomatch from "picomatch";
import type { EnvironmentPlan } from "../../core/environment-plan.js";
import { type Folder, isWithin } from "../../ecosystems/folder.js";
import { isRunnableTest } from "../../ecosystems/test-files.js";
import { type DetectedProject, depthOf, NEVER_PROJECTS, PROJECT_KINDS } from "./projects.js";
import { type References, referencesOf, spellingsOf } from "./references.js";

const PROSE = /\.(md|mdx|rst|adoc)$|(^|\/)(CHANGE|LICEN[CS]E|NEWS|AUTHORS)[^/]*$/;
const LANGUAGES = PROJECT_KINDS.map((ecosystem) => ({
  ecosystem,
  isSource: picomatch(ecosystem.sources, { dot: true }),
  isManifest: picomatch(
    ecosystem.markers.map((marker) => `**/${marker}`),
    { dot: true, ignore: NEVER_PROJECTS },
  ),
}));

/** A commit's projects, and how they bear on each other. What cannot be ruled out is taken to be so. */
export class ProjectGraph {
  /** The main one is first. */
  readonly projects: DetectedProject[];
  readonly #references = new Map<DetectedProject, Promise<References>>();
  readonly #sourceFolders = new Map<DetectedProject, Set<string>>();
  #spellings: Map<string, string> | undefined;

  constructor(
    readonly root: Folder,
    readonly main: DetectedProject,
    others: DetectedProject[],
    private readonly isOne = false,
  ) {
    this.projects = [main, ...others];
  }

  /** The repository as a single project at its root. */
  asOne(): ProjectGraph {
    return new ProjectGraph(this.root, { ...this.main, folder: this.root }, [], true);
  }

  /** The project's plan, with what it needs of the projects whose code it uses. */
  async planOf(project: DetectedProject, alreadySetUp?: DetectedProject, own = project.plan): Promise<EnvironmentPlan> {
    const { ecosystem } = project;
    const kin = this.projects.filter(
      (each) => each.ecosystem === ecosystem && each.workspace !== project.workspace && !each.isAside,
    );
    const used = new Set([project]);
    for (const user of used) {
      for (const each of kin) if (!used.has(each) && (await this.#uses(user, each))) used.add(each);
    }
    // It may use the packages of a project around it, without a word.
    const around = kin.filter((each) => !used.has(each) && isWithin(project.folder.path, each.folder.path));
    let plan = own;
    for (const needed of [...used, ...around].slice(1)) {
      const build = used.has(needed) ? [...needed.plan.build, ...needed.plan.buildForOthers] : [];
      const setup = needed === alreadySetUp ? [] : needed.plan.setup;
      plan = { ...plan, manifests: [...new Set([...plan.manifests, ...needed.plan.manifests])] };
      plan = ecosystem.join?.(plan, { ...needed.plan, setup, build }) ?? plan;
    }
    return { ...plan, notes: project.notes };
  }

  /** The projects whose tests a change to these paths could break, the first path's own first. Never none. */
  async affectedBy(paths: string[]): Promise<DetectedProject[]> {
    if (this.projects.length === 1) return this.projects;
    const owners = new Set(paths.flatMap((path) => (PROSE.test(path) ? [] : this.#ownersOf(path))));
    const changed = new Set(owners);
    const nearby = this.projects.filter((project) => paths.some((path) => this.#isNear(project, path)));
    // Prose may hold examples that its own project runs.
    const documented = paths.flatMap((path) => this.#ownersOf(path));
    for (const project of this.projects) {
      if (!changed.has(project) && (await this.#reads(project, paths))) changed.add(project);
    }
    for (const used of changed) {
      for (const user of this.projects) if (!changed.has(user) && (await this.#uses(user, used))) changed.add(user);
    }
    const own = paths.slice(0, 1).flatMap((path) => this.#ownersOf(path));
    const sameLanguage = nearby.filter(({ ecosystem }) => ecosystem === languageOf(paths[0] ?? ""));
    const affected = [...new Set([...own, ...sameLanguage, ...changed, ...documented, ...nearby])].filter(
      (project) => project.hasTests || owners.has(project),
    );
    return affected.length > 0 ? affected : [this.main];
  }

  /** The folders in which these paths make a project with tests that the commit does not have. */
  addedBy(paths: string[]): string[] {
    if (this.isOne) return [];
    const folders = paths.flatMap((path) => {
      const { ecosystem } = LANGUAGES.find(({ isManifest }) => isManifest(path)) ?? {};
      if (!ecosystem || this.root.has(path) || /requirements\.txt$/.test(path)) return [];
      const folder = posix.dirname(path);
      const isNew = folder !== "." && !this.root.paths.some((file) => isWithin(file, folder));
      return isNew && paths.some((file) => isWithin(file, folder) && isRunnableTest(file)) ? [folder] : [];
    });
    return [...new Set(folders)];
  }

  /** The innermost project in the file's own language, or else the innermost ones. */
  #ownersOf(path: string): DetectedProject[] {
    const around = this.projects.filter(({ folder }) => isWithin(path, folder.path));
    const inLanguage = around.filter(({ ecosystem }) => ecosystem === languageOf(path));
    const candidates = inLanguage.length > 0 ? inLanguage : around;
    const depth = Math.max(...candidates.map(({ folder }) => depthOf(folder.path)));
    const innermost = candidates.filter(({ folder }) => depthOf(folder.path) === depth);
    if (innermost.length < 2) return innermost;
    // Of several languages in one folder, a data file is for those whose sources lie nearest to it.
    for (let near = path; near !== "."; near = posix.dirname(near)) {
      const present = innermost.filter((project) => this.#sourceFoldersOf(project).has(near));
      if (present.length > 0) return PROSE.test(path) ? present.slice(0, 1) : present;
    }
    return PROSE.test(path) ? innermost.slice(0, 1) : innermost;
  }

  #sourceFoldersOf(project: DetectedProject): Set<string> {
    const known = this.#sourceFolders.get(project);
    if (known) return known;
    const { folder, ecosystem } = project;
    const folders = new Set<string>();
    for (const path of folder.matching(ecosystem.sources)) {
      for (let at = posix.dirname(folder.fromRoot(path)); !folders.has(at); at = posix.dirname(at)) folders.add(at);
    }
    this.#sourceFolders.set(project, folders);
    return folders;
  }

  /** Whether the project's place alone lets the path affect it. */
  #isNear(project: DetectedProject, path: string): boolean {
    const owners = this.#ownersOf(path);
    const folder = project.folder.path;
    if (isWithin(path, folder)) return owners.every((owner) => owner.folder.path !== folder);
    if (project.isAside) return false;
    if (owners.length === 0) return true;
    return owners.some((owner) => {
      const isKin = owner.ecosystem === project.ecosystem;
      if (isKin && owner.workspace === project.workspace) return true;
      // Data may be for any project below it, and code for those in its language.
      return (
        isWithin(folder, owner.folder.path) && !PROSE.test(path) && (isKin || languageOf(path) !== owner.ecosystem)
      );
    });
  }

  /** Whether the project's files name one of the paths, or a folder outside the project that holds it. */
  async #reads(project: DetectedProject, paths: string[]): Promise<boolean> {
    const { folder } = project;
    const named = [...(await this.#referencesOf(project)).paths].filter(
      (target) => !isWithin(folder.path, target) && (this.root.has(target) || !isWithin(target, folder.path)),
    );
    return named.some((target) => paths.some((path) => isWithin(path, target)));
  }

  async #uses(user: DetectedProject, used: DetectedProject): Promise<boolean> {
    const { paths, names, words } = await this.#referencesOf(user);
    const { ecosystem, folder } = used;
    if (folder.path === user.folder.path) {
      // Two languages in one folder: one may compile the other, or start its programs.
      const extensions = [...words].filter((word) => word.startsWith(".") && languageOf(`a${word}`) === ecosystem);
      const compiles = user.ecosystem.name === "Python" && user.plan.build.length > 0;
      return compiles || extensions.length > 0 || ecosystem.programs.some((program) => words.has(program));
    }
    // An example installs a release of the project that it imports.
    if (ecosystem === user.ecosystem && ecosystem.names && !user.isAside) {
      const own = ecosystem.names.offeredBy(user.folder);
      if (ecosystem.names.offeredBy(folder).some((name) => names.has(name) && !own.includes(name))) return true;
    }
    return [...paths].some((target) => {
      if (!isWithin(target, folder.path) || (this.root.has(target) && languageOf(target) === undefined)) return false;
      const owners = this.#ownersOf(target);
      return owners.includes(used) && !owners.includes(user);
    });
  }

  #referencesOf(project: DetectedProject): Promise<References> {
    this.#spellings ??= spellingsOf(this.root);
    const references = this.#references.get(project) ?? referencesOf(project, this.#spellings);
    this.#references.set(project, references);
    return references;
  }
}

function languageOf(path: string): DetectedProject["ecosystem"] | undefined {
  return LANGUAGES.find(({ isSource, isManifest }) => isSource(path) || isManifest(path))?.ecosystem;
}
