import { type AppOptions, startApp } from "../../support/app.js";
import type { HostedRepository } from "../../support/github/index.js";
import type { FakeReply, SeenRequest } from "../../support/provider.js";
import { fixesCart } from "../../support/samples.js";
import { textOf } from "../../support/script.js";

export const BRANCH = "fix-me/issue-1";
const ENDED = /This follow-up cost/;
const isFollowUp = (request: SeenRequest) => textOf(request).includes("now follow it up");

/** The App, once it has opened its pull request for the empty cart. */
export async function withPullRequest(options: AppOptions & { before?(repository: HostedRepository): unknown } = {}) {
  let replies: (request: SeenRequest) => FakeReply[] | Promise<FakeReply[]> = () => [];
  const patch = (request: SeenRequest) => (isFollowUp(request) ? replies(request) : fixesCart);
  const app = await startApp({ ...options, script: { patch } });
  options.before?.(app.repository);
  await app.issue.label("fix-me");
  await app.says(/opened #2/);
  const [pull] = app.repository.pullRequests;
  const ended = () => pull.comments.filter(({ body }) => ENDED.test(body));
  return {
    ...app,
    pull,
    ended,
    head: () => app.repository.branches[BRANCH] as string,
    file: (path: string) => app.repository.file(BRANCH, path)?.toString(),
    message: () => app.repository.git("log", "-1", "--format=%B", BRANCH),
    /** What the model has been sent in follow-ups, request by request. */
    asked: () => app.provider.requests.filter(isFollowUp).map(textOf),
    /** Does something that starts a follow-up in which the model gives these replies, and gives its last word. */
    async follow(start: () => Promise<unknown>, script: FakeReply[] | typeof replies = []) {
      replies = typeof script === "function" ? script : () => script;
      const before = ended().length;
      await start();
      return (await app.github.until(() => ended()[before])).body;
    },
  };
}
