import type { Check, Formatter } from "./environment.js";

/** How to install what a patch's changed manifests ask for, without running any code of the patch or of a package. */
export interface DependencyResolver {
  manifests: string[];
  /** Files that `command` may rewrite, and that then join the patch. */
  lockfiles: string[];
  command: string;
}

/** What a repository's own files say of how to run it. Each command is a shell command run from the root. */
export interface EnvironmentPlan {
  image: string;
  /** Run with network. */
  setup: string[];
  /** Paths whose contents decide what `setup` installs. Commits that agree on them share one installation. */
  manifests: string[];
  /** Run without network on each commit, after `setup` or its snapshot, so that nothing built earlier is tested. */
  refresh: string[];
  /** Run on each commit after any set-up, only to make later commands quicker. They may fail. */
  warmUp: string[];
  build: string[];
  test: string | null;
  format: Formatter[];
  checks: Check[];
  /** Variables for every command. In a value, `$HOME`, `$ROOT` (the work tree) and `$PATH` are expanded. */
  env: Record<string, string>;
  resolvers: DependencyResolver[];
  /** What a maintainer should know, as Markdown. */
  notes: string[];
}
