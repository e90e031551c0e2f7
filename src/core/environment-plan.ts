import type { Check, Formatter } from "./environment.js";

/** How to install what a patch's changed manifests ask for, without running any code of the patch or of a package. */
export interface DependencyResolver {
  manifests: string[];
  /** Files that `command` may rewrite, and that then join the patch. */
  lockfiles: string[];
  command: string;
}

/** A version of a language that the project needs, for sandboxes that have no image to bring it. */
export interface Runtime {
  /** Such as `Node 22`. */
  name: string;
  /** Succeeds when a version that will do is on the PATH. */
  check: string;
  /** Commands that each try to install it, in order of preference. */
  sources: string[];
}

/** What a repository's own files say of how to run it. Each command is a shell command run from the root. */
export interface EnvironmentPlan {
  image: string;
  runtime?: Runtime;
  /** Run with network. */
  setup: string[];
  /** Paths whose contents decide what `setup` installs. Commits that agree on them share one installation. */
  manifests: string[];
  /** Run without network on each commit, after `setup` or its snapshot, so that nothing built earlier is tested. */
  refresh: string[];
  /** Run on each commit after any set-up, only to make later commands quicker. They may fail. */
  warmUp: string[];
  build: string[];
  /** For steps of `build` that make one part of a workspace: the folders in which no change can affect them. */
  unaffectedBy?: Record<string, string[]>;
  test: string | null;
  format: Formatter[];
  checks: Check[];
  /** Variables for every command. In a value, `$HOME`, `$ROOT` (the work tree) and `$PATH` are expanded. */
  env: Record<string, string>;
  resolvers: DependencyResolver[];
  /** What a maintainer should know, as Markdown. */
  notes: string[];
}
