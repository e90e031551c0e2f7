// Usage: server.cjs CHROMIUM. Keeps one browser open, and answers one request on each connection to ./socket.
const { rmSync } = require("node:fs");
const { createServer } = require("node:net");
const { json } = require("node:stream/consumers");
const { chromium } = require("playwright-core");
const { Tab } = require("./tab.cjs");

const DEADLINE_SECONDS = 60;
// The `none` sandbox has the host's network, and the page is to behave there as it does in the others.
const LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE *localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1";

/** Playwright ends the browser when this process exits. */
function stop(reason) {
  console.log(reason);
  process.exit(1);
}

async function main() {
  const browser = await chromium.launch({
    executablePath: process.argv[2],
    args: [LOOPBACK_ONLY, "--no-proxy-server", "--disable-gpu", "--disable-quic"],
    timeout: DEADLINE_SECONDS * 1000,
  });
  browser.on("disconnected", () => stop("Chromium ended. It may have run out of memory."));
  const context = await browser.newContext({ acceptDownloads: false });
  context.on("page", (page) => page.on("crash", () => stop("The page crashed. It may have run out of memory.")));
  const tab = new Tab(context);

  rmSync("socket", { force: true });
  createServer({ allowHalfOpen: true }, async (socket) => {
    const hung = `The page did not answer in ${DEADLINE_SECONDS} s. A script may be in an endless loop.`;
    const deadline = setTimeout(() => stop(hung), DEADLINE_SECONDS * 1000);
    socket.end(await tab.act(await json(socket.iterator({ destroyOnReturn: false }))));
    clearTimeout(deadline);
  }).listen("socket", () => process.send("ready"));
}

process.on("unhandledRejection", (error) => stop(error.message));
main();
