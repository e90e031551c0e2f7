import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import type { startCli } from "../../support/cli.js";
import { startGitHub } from "../../support/github/index.js";
import { type FakeReply, type SeenRequest, startProvider } from "../../support/provider.js";
import { CART_SCRIPT } from "../../support/samples.js";
import { scripted } from "../../support/script.js";

export async function standIns(
  respond: (request: SeenRequest) => FakeReply | Promise<FakeReply> = scripted(CART_SCRIPT),
) {
  const [github, provider] = await Promise.all([startGitHub(), startProvider(respond)]);
  onTestFinished(async () => void (await Promise.all([github.close(), provider.close()])));
  const { GHE_HOST, GHE_PROTOCOL } = github.env;
  return { github, provider, where: { GHE_HOST, GHE_PROTOCOL } };
}

/** The first thing like `pattern` that a running command prints. The command is stopped when the test ends. */
export function printed({ child, ended }: ReturnType<typeof startCli>, pattern: RegExp) {
  onTestFinished(() => void child.kill());
  return new Promise<string>((resolve, reject) => {
    let output = "";
    child.stdout.on("data", (chunk) => {
      output += chunk;
      const [match] = pattern.exec(output) ?? [];
      if (match) resolve(match);
    });
    ended.then(({ stderr }) => reject(new Error(`It ended without printing ${pattern}: ${stderr}`)));
  });
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
