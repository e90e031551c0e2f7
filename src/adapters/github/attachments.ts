import type { Image } from "../../core/ports/model.js";
import { boundedBody } from "../bounded-body.js";
import { download } from "./download.js";
import { persist, unlessRefused } from "./faults.js";
import type { Host } from "./host.js";
import type { GitHubProject } from "./project.js";

/** 5 MB in base64, which is the most that some providers take. */
export const MAX_ATTACHMENT_BYTES = 3_750_000;

const MAX_REDIRECTS = 3;
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const UPLOAD_PATH = /^\/(user-attachments\/assets|[^/]+\/[^/]+\/assets|storage\/user)\//;
const UPLOAD_ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
const GITHUB_STORES = [
  "https://user-images.githubusercontent.com",
  "https://private-user-images.githubusercontent.com",
  "https://github-production-user-asset-6210df.s3.amazonaws.com",
];

/** `issue` is where the address was written. */
export async function readAttachment(
  project: GitHubProject,
  issue: number | null,
  address: string,
): Promise<Image | null> {
  const url = URL.canParse(address) ? new URL(address) : null;
  if (!url || !isOwn(project.account.host, url) || url.username || url.password) return null;
  const id = UPLOAD_ID.exec(url.pathname)?.[0];
  return persist(project.account, "read a picture in the issue", async () => {
    const isPrivate = (await project.details()).private;
    const signed = isPrivate && id && issue !== null ? await signedAddress(project, issue, id) : null;
    const headers = signed || !isPrivate ? {} : await authorization(project, url);
    return picture(project.account.host, signed ?? url, headers);
  });
}

/** A private repository's uploads are refused to an App's token. The rendered text has addresses that need none. */
async function signedAddress(
  { account: { api, host }, name }: GitHubProject,
  issue: number,
  id: string,
): Promise<URL | null> {
  const query = { ...name, issue_number: issue, mediaType: { format: "full" } };
  const addressIn = (texts: { body_html?: string | null }[] | null): URL | undefined =>
    (texts ?? [])
      .flatMap(({ body_html }) => [...(body_html ?? "").matchAll(/ (?:src|href)="([^"]+)"/g)])
      .map(([, address = ""]) => address.replaceAll("&amp;", "&"))
      .flatMap((address) => (URL.canParse(address) ? new URL(address) : []))
      .find((url) => url.pathname.includes(id) && url.search !== "" && isOwn(host, url));
  const opening = await api.rest.issues.get(query).catch(unlessRefused);
  return (
    addressIn(opening && [opening.data]) ??
    addressIn(await api.paginate(api.rest.issues.listComments, { ...query, per_page: 100 }).catch(unlessRefused)) ??
    null
  );
}

/** Only the first request has `headers`. */
async function picture(host: Host, url: URL, headers: Record<string, string>, redirects = 0): Promise<Image | null> {
  const found = await download(url, { headers, redirect: "manual" }, async (response) => {
    const mediaType = response.headers.get("content-type")?.split(";")[0] ?? "";
    if (response.ok && response.body && IMAGE_TYPES.includes(mediaType)) {
      const content = await boundedBody(response.body, MAX_ATTACHMENT_BYTES);
      return content?.length ? { mediaType, base64: content.toString("base64") } : null;
    }
    await response.body?.cancel();
    const location = response.headers.get("location");
    return location && URL.canParse(location, url.href) ? new URL(location, url) : null;
  });
  if (!(found instanceof URL)) return found;
  return redirects < MAX_REDIRECTS && isOwn(host, found) ? picture(host, found, {}, redirects + 1) : null;
}

function isOwn({ web, enterprise }: Host, url: URL): boolean {
  if (enterprise) return [web.origin, `${web.protocol}//media.${web.host}`].includes(url.origin);
  return url.origin === web.origin ? UPLOAD_PATH.test(url.pathname) : GITHUB_STORES.includes(url.origin);
}

/** For private repositories alone. A public issue gets no token, or it could have a private repository's picture described in the open. */
async function authorization(project: GitHubProject, url: URL): Promise<Record<string, string>> {
  const isUpload = url.origin === project.account.host.web.origin && UPLOAD_PATH.test(url.pathname);
  const token = isUpload && (await project.token("read"));
  return token ? { authorization: `token ${token}` } : {};
}
