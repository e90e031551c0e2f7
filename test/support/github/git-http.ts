import { spawn } from "node:child_process";
import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { authorize } from "./credentials.js";
import { found, Refusal, type Reply } from "./http.js";
import type { GitHub } from "./index.js";
import { GIT_ENV } from "./work-tree.js";

export const GIT_PATH = /^\/(?<name>[^/]+\/[^/]+)\.git(?<rest>\/(?:info\/refs|git-upload-pack|git-receive-pack))$/;

/** A person's pushes do not come over HTTP, so they set none of these variables and pass. */
export const PRE_RECEIVE = `#!/bin/sh
[ -z "$REFUSAL" ] || { echo "$REFUSAL" >&2; exit 1; }
[ -n "$GUARD_WORKFLOWS" ] || exit 0
while read -r old new ref; do
  case $new in *[!0]*) ;; *) continue ;; esac
  case $old in *[!0]*) differing= ;; *) differing=\${COMPARE:+$(git diff --name-only HEAD "$new" -- .github/workflows)} ;; esac
  for path in $differing $(git log --format= --name-only "$new" --not --all -- .github/workflows); do
    echo "refusing to allow $GUARD_WORKFLOWS to create or update workflow \\\`$path\\\` without \\\`workflows\\\` permission" >&2
    exit 1
  done
done
`;

const UNSIGNED = "error: GH013: Repository rule violations found.\n- Commits must have verified signatures.";

export async function serveGit(github: GitHub, url: URL, request: IncomingMessage): Promise<Reply> {
  const { name = "", rest } = GIT_PATH.exec(url.pathname)?.groups ?? {};
  const repository = found(github.repositories.get(name));
  const grant = github.credentials.authenticate(request.headers.authorization);
  const pushing = url.href.endsWith("git-receive-pack");
  if (!grant && (pushing || repository.isPrivate)) throw new Refusal(401, "Requires authentication");
  authorize(grant, repository, pushing ? "contents:write" : "contents:read");

  const { refusePushes, requireSignatures } = github.faults;
  const pusher = grant?.login.endsWith("[bot]") ? "a GitHub App" : "a Personal Access Token";
  const backend = spawn("git", ["-c", "pack.window=0", "http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_ENV,
      GIT_PROJECT_ROOT: repository.dir,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
      PATH_INFO: rest,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      REMOTE_USER: grant?.login,
      REFUSAL: refusePushes ?? (requireSignatures ? UNSIGNED : ""),
      COMPARE: github.faults.comparesWorkflows ? "yes" : "",
      GUARD_WORKFLOWS: grant?.permissions.workflows ? "" : pusher,
    },
  });
  request
    .on("error", () => backend.stdin.end())
    .pipe(backend.stdin)
    .on("error", () => {});
  const output = await buffer(backend.stdout);
  if (pushing && request.method === "POST") repository.noticePushes(grant?.login);
  const end = output.indexOf("\r\n\r\n");
  const fields = output.toString("latin1", 0, end).split("\r\n");
  const { Status = "200", "Content-Type": type = "text/plain" } = Object.fromEntries(
    fields.map((field) => field.split(": ")),
  );
  return { status: Number.parseInt(Status, 10), headers: { "content-type": type }, body: output.subarray(end + 4) };
}
