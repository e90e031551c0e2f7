import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import tar from "tar-stream";
import { rethrowOutage } from "../../../core/errors.js";
import type { Image } from "../../../core/ports/model.js";
import type { Sandbox } from "../../../core/ports/sandbox.js";
import { shellWord } from "../../../core/shell.js";
import type { ToolResult } from "../../loop/tool-result.js";

const SCRIPTS = fileURLToPath(new URL("../../../../probes/browser", import.meta.url));
/** Playwright's type declarations and trace viewer: half of its size, and of no use to the driver. */
const UNUSED = /^(types|lib\/vite)\//;
const PROGRAMS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const FIND_CHROMIUM = `command -v \${CHROME_BIN:+"$CHROME_BIN"} ${PROGRAMS.join(" ")} | head -n 1`;
/** The repository's own preloads and flags are not meant for the driver. */
const NODE = "env -u NODE_OPTIONS node";
const OLDEST_NODE = 20;
/** Above the driver's own deadlines, which explain themselves. */
const SECONDS = 180;
const LARGEST_SCREENSHOT = 3_000_000;

export type Chromium = { kind: "found"; program: string } | { kind: "lacking"; reason: string; output: string };

/** Proves that the driver works in this sandbox, by starting the browser. */
export async function findChromium(sandbox: Sandbox): Promise<Chromium> {
  const ask = async (command: string): Promise<string> =>
    (await sandbox.run(command, { timeoutSeconds: SECONDS })).output.trim();
  const program = await ask(FIND_CHROMIUM);
  if (!program) return { kind: "lacking", reason: "it has no Chromium", output: "" };
  const major = Number(await ask(`${NODE} -p 'parseInt(process.versions.node)'`));
  if (!(major >= OLDEST_NODE)) return { kind: "lacking", reason: `it has no Node ${OLDEST_NODE} or later`, output: "" };
  const { worked, text } = await drive(sandbox, { action: "look" });
  return worked ? { kind: "found", program } : { kind: "lacking", reason: "its Chromium does not start", output: text };
}

/** One action on the sandbox's page. The first carries the driver in and starts the browser. */
export async function drive(sandbox: Sandbox, request: object): Promise<ToolResult & { worked: boolean }> {
  const folder = `${sandbox.tmp}/fix-me-browser`;
  if (!(await sandbox.readFile(`${folder}/client.cjs`))) {
    await sandbox.writeFile(`${folder}/driver.tar`, await driverArchive());
    await sandbox.run(`cd ${shellWord(folder)} && tar -xf driver.tar && rm driver.tar`, { timeoutSeconds: SECONDS });
  }
  await sandbox.writeFile(`${folder}/request.json`, Buffer.from(JSON.stringify(request)));
  const command = `cd ${shellWord(folder)} && rm -f screenshot.jpg && ${NODE} client.cjs "$(${FIND_CHROMIUM})"`;
  const { exitCode, output } = await sandbox.run(command, { timeoutSeconds: SECONDS });
  if (exitCode === null) return { worked: false, timedOut: true, text: `The browser was silent for ${SECONDS} s.` };
  return { worked: exitCode === 0, text: output.trim(), images: await screenshotIn(sandbox, folder) };
}

async function screenshotIn(sandbox: Sandbox, folder: string): Promise<Image[] | undefined> {
  // One past the limit is dropped. A sandbox that has ended says so at its next use.
  const file = await sandbox.readFile(`${folder}/screenshot.jpg`, LARGEST_SCREENSHOT).catch(rethrowOutage);
  return file ? [{ mediaType: "image/jpeg", base64: Buffer.from(file).toString("base64") }] : undefined;
}

/** playwright-core is plain JavaScript with no dependencies, so the host's copy runs on any image's Node. */
async function driverArchive(): Promise<Buffer> {
  const playwright = dirname(createRequire(import.meta.url).resolve("playwright-core/package.json"));
  const archive = tar.pack();
  const bytes = buffer(archive);
  for (const [from, to] of Object.entries({ [playwright]: "node_modules/playwright-core", [SCRIPTS]: "." })) {
    for (const entry of await readdir(from, { recursive: true, withFileTypes: true })) {
      const name = relative(from, join(entry.parentPath, entry.name));
      if (entry.isFile() && !UNUSED.test(name))
        archive.entry({ name: join(to, name) }, await readFile(join(from, name)));
    }
  }
  archive.finalize();
  return bytes;
}
