import type { Image } from "../../core/ports/model.js";
import { boundedBody } from "../bounded-body.js";
import type { Host } from "./host.js";
import type { Project } from "./project.js";

/** 5 MB in base64, which is the most that some providers take. */
export const MAX_ATTACHMENT_BYTES = 3_750_000;

const MAX_REDIRECTS = 3;
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const UPLOAD_PATH = /^\/(user-attachments\/assets|[^/]+\/[^/]+\/assets|storage\/user)\//;
const GITHUB_STORES = [
  "https://user-images.githubusercontent.com",
  "https://private-user-images.githubusercontent.com",
  "https://github-production-user-asset-6210df.s3.amazonaws.com",
];

export function readAttachment(project: Project, url: string): Promise<Image | null> {
  // Whatever goes wrong, the run goes on without the picture.
  return download(project, url).catch(() => null);
}

async function download(project: Project, address: string): Promise<Image | null> {
  const signal = AbortSignal.timeout(20_000);
  let url = new URL(address);
  for (let hop = 0; hop <= MAX_REDIRECTS && isOwn(project.account.host, url); hop++) {
    const headers = hop === 0 ? await authorization(project, url) : {};
    const response = await fetch(url, { headers, redirect: "manual", signal });
    const mediaType = response.headers.get("content-type")?.split(";")[0] ?? "";
    if (response.ok && response.body && IMAGE_TYPES.includes(mediaType)) {
      const content = await boundedBody(response.body, MAX_ATTACHMENT_BYTES);
      return content?.length ? { mediaType, base64: content.toString("base64") } : null;
    }
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (!location) return null;
    url = new URL(location, url);
  }
  return null;
}

function isOwn({ web, enterprise }: Host, url: URL): boolean {
  if (enterprise) return [web.origin, `${web.protocol}//media.${web.host}`].includes(url.origin);
  return url.origin === web.origin ? UPLOAD_PATH.test(url.pathname) : GITHUB_STORES.includes(url.origin);
}

/** A public issue gets no token, or it could have a private repository's picture described in the open. */
async function authorization(project: Project, url: URL): Promise<Record<string, string>> {
  const isUpload = url.origin === project.account.host.web.origin && UPLOAD_PATH.test(url.pathname);
  const token = isUpload && (await project.details()).private && (await project.token("read"));
  return token ? { authorization: `token ${token}` } : {};
}
