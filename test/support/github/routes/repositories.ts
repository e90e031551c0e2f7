import { createHash } from "node:crypto";
import { basename } from "node:path";
import { found, ok, page, Refusal, route } from "../http.js";
import { userJson } from "../shapes/accounts.js";

const PERMISSION = { read: "read", triage: "read", write: "write", maintain: "write", admin: "admin" };

export const repositoryRoutes = [
  route("GET /repos/:owner/:repo", "metadata:read", ({ repository }) => ok(repository.json())),

  route("GET /repos/:owner/:repo/collaborators/:login/permission", "metadata:read", ({ repository, grant, param }) => {
    if (!grant) throw new Refusal(401, "Requires authentication");
    const role = found(repository.roles.get(param("login")));
    return ok({ permission: PERMISSION[role], role_name: role, user: null });
  }),

  route("GET /repos/:owner/:repo/contents/*path", "contents:read", ({ repository, url, param }) => {
    const path = param("path");
    const content = found(repository.file(url.searchParams.get("ref") ?? repository.defaultBranch, path));
    const inline = content.length <= 1 << 20;
    const encoded = inline
      ? { encoding: "base64", content: content.toString("base64") }
      : { encoding: "none", content: "" };
    const sha = createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
    const addresses = {
      url: url.href,
      git_url: null,
      html_url: null,
      download_url: null,
      _links: { self: url.href, git: null, html: null },
    };
    return ok({ type: "file", name: basename(path), path, sha, size: content.length, ...encoded, ...addresses });
  }),

  route("GET /repos/:owner/:repo/activity", "contents:read", ({ repository, url }) => {
    const pushes = repository.pushes.map(({ branch, before, after, by, at }, id) => ({
      id,
      node_id: `PSH_${id}`,
      before: before ?? "0".repeat(40),
      after,
      ref: `refs/heads/${branch}`,
      timestamp: at,
      activity_type: before ? "push" : "branch_creation",
      actor: userJson(by),
    }));
    return page(url, pushes.filter(({ ref }) => ref === url.searchParams.get("ref")).reverse());
  }),

  route("GET /repos/:owner/:repo/rules/branches/*branch", "metadata:read", ({ github, repository, param }) =>
    ok([
      ...(github.faults.requireSignatures === "ruleset" ? [{ type: "required_signatures" }] : []),
      ...(param("branch") === repository.defaultBranch ? [] : repository.rulesets).map(({ rule }, index) => ({
        type: rule,
        ruleset_id: index + 1,
      })),
    ]),
  ),

  route("GET /repos/:owner/:repo/rulesets/:id", "metadata:read", ({ repository, param }) => {
    const id = Number(param("id"));
    const { bypass } = found(repository.rulesets[id - 1]);
    return ok({ id, name: "Rules", source: repository.name, enforcement: "active", current_user_can_bypass: bypass });
  }),

  route("GET /repos/:owner/:repo/branches/*branch", "contents:read", ({ repository, url, param }) => {
    const name = param("branch");
    const sha = found(repository.branches[name]);
    const where = { url: url.href, html_url: repository.url, comments_url: url.href };
    const commit = {
      url: url.href,
      author: null,
      committer: null,
      message: "",
      comment_count: 0,
      tree: { sha, url: url.href },
    };
    const enabled = repository.protections.has(name);
    return ok({
      name,
      commit: { sha, node_id: `C_${sha}`, ...where, commit, author: null, committer: null, parents: [] },
      _links: { html: repository.url, self: url.href },
      protected: enabled,
      protection: { enabled },
      protection_url: `${url.href}/protection`,
    });
  }),

  route("GET /repos/:owner/:repo/collaborators", "metadata:read", ({ repository, url }) => {
    const people = [...repository.roles].map(([login, role]) => {
      const permissions = { pull: true, push: PERMISSION[role] !== "read", admin: role === "admin" };
      return { ...userJson(login), role_name: role, permissions };
    });
    return page(
      url,
      people.filter(({ permissions }) => permissions.push || url.searchParams.get("permission") !== "push"),
    );
  }),
];
