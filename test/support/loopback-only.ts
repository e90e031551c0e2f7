// Runs before each test file: no test may reach another machine, or use the developer's keys or Docker engine.
import { Socket } from "node:net";

interface Destination {
  host?: string | null;
  path?: string | null;
}

const INHERITED =
  /^(LLM_.*|OPENAI_.*|EMBEDDING_MODEL|GITHUB_TOKEN|GH_TOKEN|DATABASE_URL|DOCKER_.*|FIX_ME_(?!TEST_).*)$/;
const LOOPBACK = /^(localhost|(::ffff:)?127(\.\d+){3}|::1?|0\.0\.0\.0)$/;

export function mayReach({ host, path }: Destination) {
  if (!path) return LOOPBACK.test(host || "localhost");
  return !path.endsWith("/run/docker.sock") || process.env.FIX_ME_TEST_DOCKER_HOST === `unix://${path}`;
}

/** `connect` takes a port and a host, a path, options, or an array that starts with options. */
export function destinationOf(args: unknown[]): Destination {
  const [first, second] = args.flat();
  if (typeof first === "object" && first) return first;
  if (Number.isNaN(Number(first))) return { path: String(first) };
  return { host: typeof second === "string" ? second : null };
}

for (const name of Object.keys(process.env)) if (INHERITED.test(name)) delete process.env[name];
// The commands that tests start are outside the guard below, and `doctor` tries to download a model.
process.env.HF_ENDPOINT = "http://127.0.0.1:1";

const { connect } = Socket.prototype;
Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
  const destination = destinationOf(args);
  if (mayReach(destination)) return Reflect.apply(connect, this, args);
  throw new Error(`A test tried to reach ${destination.path ?? destination.host}. Give it a loopback address.`);
};
