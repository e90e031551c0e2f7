import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HostedCi } from "./ci.js";
import { APP } from "./credentials.js";
import { PRE_RECEIVE } from "./git-http.js";
import type { GitHub } from "./index.js";
import { HostedIssue, HostedPullRequest, type IssueText, MAINTAINER } from "./issue.js";
import { repositoryJson, userJson } from "./shapes/accounts.js";
import { pushJson } from "./shapes/commits.js";
import type { Delivery } from "./webhooks.js";
import { commitFiles, type Files, runGit, runGitBytes } from "./work-tree.js";

export type Role = "read" | "triage" | "write" | "maintain" | "admin";

/** Its content is `files`, or the history of the git folder `from` up to `commit`, which is read in place. */
export type RepositoryOptions = ({ files: Files } | { from: string; commit: string }) & {
  defaultBranch?: string;
  private?: boolean;
};

export interface PullOptions {
  files: Files;
  by?: string;
  fork?: boolean;
  head?: string;
  base?: string;
  title?: string;
  body?: string;
}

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
  installation = APP.installation;
  archived = false;
  /** Classic protection, by branch. A null one is hidden from the App. */
  readonly protections = new Map<string, { requiresSignatures: boolean } | null>();
  /** Each has one rule, for every branch but the default one. */
  readonly rulesets: { rule: "creation" | "update"; bypass: "always" | "never" }[] = [];
  readonly ci = new HostedCi(this);
  readonly pushes: { branch: string; before: string | undefined; after: string; by: string; at: string }[] = [];
  private noticed: Record<string, string> = {};
  private lastNumber = 0;

  constructor(
    readonly github: GitHub,
    /** owner/name */
    public name: string,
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

  /** Renames it, or transfers it to the owner of another installation. The former name leads here until it is taken. */
  moveTo(name: string, installation = this.installation): void {
    this.github.repositories.delete(this.name);
    this.github.formerNames.set(this.name, this);
    this.github.repositories.set(name, Object.assign(this, { name, installation }));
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

  /** Each branch's commit. Every payload asks, so it is read from git's files rather than by starting git. */
  get branches(): Record<string, string> {
    const [packed, heads] = [join(this.dir, "packed-refs"), join(this.dir, "refs", "heads")];
    const listed = existsSync(packed) ? [...readFileSync(packed, "utf8").matchAll(/^(\w+) refs\/heads\/(.+)/gm)] : [];
    const loose = readdirSync(heads, { recursive: true, encoding: "utf8" })
      .filter((name) => !name.endsWith(".lock") && statSync(join(heads, name)).isFile())
      .map((name) => [name, readFileSync(join(heads, name), "utf8").trim()]);
    return Object.fromEntries([...listed.map(([, commit, name]) => [name, commit]), ...loose].sort());
  }

  branchesAt(commit: string): string[] {
    return Object.entries(this.branches).flatMap(([branch, tip]) => (tip === commit ? [branch] : []));
  }

  has(commit: string): boolean {
    return !runGitBytes(this.dir, ["cat-file", "--batch-check"], { input: commit }).includes("missing");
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
  push(branch: string, files: Files, message = "A person's change", by = MAINTAINER): string {
    const dir = this.clone(branch);
    const commit = commitFiles(dir, files, message);
    runGit(dir, "push", "origin", `HEAD:refs/heads/${branch}`);
    this.noticePushes(by);
    return commit;
  }

  /** Starts the workflows and sends the events of each branch that has moved. Call it after a push from a `clone`. */
  noticePushes(by = MAINTAINER): void {
    const before = this.noticed;
    this.noticed = this.branches;
    for (const [branch, commit] of Object.entries(this.noticed)) {
      if (before[branch] === commit) continue;
      this.pushes.push({ branch, before: before[branch], after: commit, by, at: this.github.stamp() });
      // The history that a repository starts with is no push.
      if (Object.keys(before).length > 0) this.ci.trigger({ event: "push", branch, commit }, Object.values(before));
      // The App looks at no other push.
      if (branch === this.defaultBranch && this.pullRequests.length > 0)
        void this.announce("push", by, pushJson(this, { branch, before: before[branch] ?? "", after: commit, by }));
      for (const pull of this.pullRequests) {
        if (pull.state === "open" && !pull.fork && pull.head === branch)
          void pull.announceHead("synchronize", commit, by);
      }
    }
  }

  /** A person's pull request of one commit. With `fork`, its branch is in that person's own copy. */
  async openPullRequest(options: PullOptions): Promise<HostedPullRequest> {
    const {
      files,
      by = MAINTAINER,
      head = "patch-1",
      base = this.defaultBranch,
      title = "A person's change",
    } = options;
    const dir = this.clone(base);
    const commit = commitFiles(dir, files, title);
    runGit(
      dir,
      "push",
      "origin",
      `HEAD:${options.fork ? `refs/pull/${this.lastNumber + 1}/head` : `refs/heads/${head}`}`,
    );
    this.noticePushes(by);
    const pull = this.add(HostedPullRequest, { title, body: options.body, author: by });
    await Object.assign(pull, { head, base, fork: options.fork ? by : null }).announceHead("opened", commit, by);
    return pull;
  }

  announce(event: string, by: string, payload: object): Promise<Delivery> {
    const installation = { id: this.installation, node_id: `II_${this.installation}` };
    return this.github.webhooks.deliver(event, {
      ...payload,
      installation,
      repository: this.json(),
      sender: userJson(by),
    });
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
    return repositoryJson(this);
  }

  private borrow(from: string, revision: string): void {
    const source = runGit(from, "rev-parse", "--path-format=absolute", "--git-common-dir");
    const commit = runGit(from, "rev-parse", `${revision}^{commit}`);
    const tags = runGit(from, "for-each-ref", `--merged=${commit}`, "--format=%(objectname) %(refname)", "refs/tags");
    writeFileSync(join(this.dir, "objects", "info", "alternates"), `${join(source, "objects")}\n`);
    if (existsSync(join(source, "shallow"))) copyFileSync(join(source, "shallow"), join(this.dir, "shallow"));
    writeFileSync(join(this.dir, "packed-refs"), tags && `${tags}\n`);
    this.git("update-ref", `refs/heads/${this.defaultBranch}`, commit);
    this.noticePushes();
  }
}
