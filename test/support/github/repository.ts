import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PRE_RECEIVE } from "./git-http.js";
import type { GitHub } from "./index.js";
import { HostedIssue, HostedPullRequest, type IssueText, MAINTAINER, userJson } from "./issue.js";
import { commitFiles, type Files, runGit, runGitBytes } from "./work-tree.js";

export type Role = "read" | "triage" | "write" | "maintain" | "admin";

/** Its content is `files`, or the history of the git folder `from` up to `commit`, which is read in place. */
export type RepositoryOptions = ({ files: Files } | { from: string; commit: string }) & {
  defaultBranch?: string;
  private?: boolean;
};

export class HostedRepository {
  readonly id: number;
  /** The bare repository. */
  readonly dir: string;
  readonly defaultBranch: string;
  readonly isPrivate: boolean;
  readonly roles = new Map<string, Role>([[MAINTAINER, "admin"]]);
  /** Pull requests too, as on GitHub. Delete one to have it gone. */
  readonly issues = new Map<number, HostedIssue>();
  /** The commits that GitHub made itself, and so signed. */
  readonly signedCommits = new Set<string>();
  private lastNumber = 0;

  constructor(
    readonly github: GitHub,
    /** owner/name */
    readonly name: string,
    options: RepositoryOptions,
  ) {
    this.id = github.nextId();
    this.dir = github.folders.make();
    this.defaultBranch = options.defaultBranch ?? "main";
    this.isPrivate = options.private ?? false;
    this.git("init", "--bare", "--template=", `--initial-branch=${this.defaultBranch}`);
    mkdirSync(join(this.dir, "hooks"));
    writeFileSync(join(this.dir, "hooks", "pre-receive"), PRE_RECEIVE, { mode: 0o755 });
    if ("files" in options) this.push(this.defaultBranch, options.files, "Start");
    else this.borrow(options.from, options.commit);
  }

  get url(): string {
    return `${this.github.url}/${this.name}`;
  }

  get apiUrl(): string {
    return `${this.github.url}/api/v3/repos/${this.name}`;
  }

  get pullRequests(): HostedPullRequest[] {
    return [...this.issues.values()].filter((issue) => issue instanceof HostedPullRequest);
  }

  /** Each branch's commit. */
  get branches(): Record<string, string> {
    const listing = this.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads");
    return Object.fromEntries(listing.match(/.+/g)?.map((line) => line.split(" ")) ?? []);
  }

  git(...args: string[]): string {
    return runGit(this.dir, ...args);
  }

  file(revision: string, path: string): Buffer | null {
    try {
      return runGitBytes(this.dir, ["cat-file", "blob", `${revision}:${path}`]);
    } catch {
      return null;
    }
  }

  /** A person's work tree, on that branch or else on the default one, with this repository as `origin`. */
  clone(branch = this.defaultBranch): string {
    const dir = this.github.folders.make();
    runGit(
      dir,
      "clone",
      "--shared",
      "--template=",
      ...(this.branches[branch] ? ["--branch", branch] : []),
      this.dir,
      ".",
    );
    return dir;
  }

  /** Commits as a person, on top of the branch or else of the default one, and gives the commit. */
  push(branch: string, files: Files, message = "A person's change"): string {
    const dir = this.clone(branch);
    const commit = commitFiles(dir, files, message);
    runGit(dir, "push", "origin", `HEAD:refs/heads/${branch}`);
    return commit;
  }

  async openIssue(text: IssueText): Promise<HostedIssue> {
    const issue = this.add(HostedIssue, text);
    await issue.announce("opened", issue.author);
    return issue;
  }

  add<T extends HostedIssue>(Kind: new (home: HostedRepository, n: number, text: IssueText) => T, text: IssueText): T {
    const issue = new Kind(this, ++this.lastNumber, text);
    this.issues.set(issue.number, issue);
    return issue;
  }

  json(): object {
    const [owner = "", name] = this.name.split("/");
    return {
      id: this.id,
      name,
      full_name: this.name,
      owner: userJson(owner),
      private: this.isPrivate,
      default_branch: this.defaultBranch,
      url: this.apiUrl,
      html_url: this.url,
      clone_url: `${this.url}.git`,
    };
  }

  private borrow(from: string, revision: string): void {
    const source = runGit(from, "rev-parse", "--path-format=absolute", "--git-common-dir");
    const commit = runGit(from, "rev-parse", `${revision}^{commit}`);
    const tags = runGit(from, "for-each-ref", `--merged=${commit}`, "--format=%(objectname) %(refname)", "refs/tags");
    writeFileSync(join(this.dir, "objects", "info", "alternates"), `${join(source, "objects")}\n`);
    if (existsSync(join(source, "shallow"))) copyFileSync(join(source, "shallow"), join(this.dir, "shallow"));
    writeFileSync(join(this.dir, "packed-refs"), tags && `${tags}\n`);
    this.git("update-ref", `refs/heads/${this.defaultBranch}`, commit);
  }
}
