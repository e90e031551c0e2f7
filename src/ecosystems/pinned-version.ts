import type { Folder } from "./folder.js";

/** What a version manager's own file, or else `.tool-versions`, pins: in the project's folder, or else at the root. */
export async function pinnedVersion(folders: Folder[], files: string[], tools: string[]): Promise<string | undefined> {
  for (const folder of folders) {
    for (const file of files) {
      const pin = (await folder.text(file)).match(/^[ \t]*([^#\s]+)/m)?.[1];
      if (pin) return pin;
    }
    const line = new RegExp(`^(?:${tools.join("|")})[ \\t]+([^#\\s]+)`, "m");
    const pin = (await folder.text(".tool-versions")).match(line)?.[1];
    if (pin) return pin;
  }
  return undefined;
}

/** The leading numbers of a version such as `v20.11.1`, which are safe in an image's tag and in a command. */
export function versionNumber(pin: string | undefined): string | undefined {
  return pin?.match(/^v?(\d+(?:\.\d+){0,2})/)?.[1];
}
