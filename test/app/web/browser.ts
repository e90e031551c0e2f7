import { execFileSync } from "node:child_process";
import { type BrowserContextOptions, chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { TOKEN } from "./rig.js";

/** A tab in real Chromium that answers a request for a password with the token, and notes all that it does. */
export async function openTab(options: BrowserContextOptions = {}) {
  const browser = await chromium.launch({
    executablePath: execFileSync("bash", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ httpCredentials: { username: "operator", password: TOKEN }, ...options });
  page.setDefaultTimeout(120_000);
  const requests: string[] = [];
  /** Errors, breaches of the content security policy among them, and dialogs. */
  const faults: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => {
    faults.push(dialog.message());
    return dialog.dismiss();
  });
  return { page, requests, faults };
}
