// Usage: client.cjs CHROMIUM, in the driver's folder.
// Hands request.json to the server, starting it if need be, and prints the answer. Exits with 1 if there is no page.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { openSync, readFileSync } = require("node:fs");
const { connect } = require("node:net");
const { text } = require("node:stream/consumers");

async function reachServer() {
  // A relative path, since a socket's may have only about a hundred bytes.
  const socket = connect("socket");
  await once(socket, "connect");
  return socket;
}

async function startServer() {
  const log = openSync("server.log", "w");
  const server = spawn(process.execPath, ["server.cjs", process.argv[2]], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  await Promise.race([once(server, "message"), once(server, "exit")]);
  server.unref();
  server.channel?.unref();
}

async function main() {
  const socket = await reachServer().catch(() => startServer().then(reachServer));
  const answer = await text(socket.end(readFileSync("request.json")));
  if (!answer) throw new Error("The server ended.");
  console.log(answer);
}

main().catch(() => {
  console.log(`The browser has stopped. The next call starts a new one.\n${readFileSync("server.log", "utf8")}`);
  process.exitCode = 1;
});
