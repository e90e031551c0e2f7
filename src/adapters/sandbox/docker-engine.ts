import { readFileSync } from "node:fs";
import { join } from "node:path";
import type Docker from "dockerode";
import { ExplainedError, messageOf } from "../../core/errors.js";

const USUAL_ENDPOINT = "unix:///var/run/docker.sock";

export function endpointOf(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_HOST || USUAL_ENDPOINT;
}

/** A client whose calls fail after `silenceMs` without a byte. dockerode is slow to load, so that waits until now. */
export async function connect(env: NodeJS.ProcessEnv, silenceMs: number): Promise<Docker> {
  const { default: Client } = await import("dockerode");
  return new Client({ ...addressOf(env), timeout: silenceMs });
}

/** Names every field, since dockerode fills the gaps from `process.env`, and any host wins over a socket. */
function addressOf(env: NodeJS.ProcessEnv): Docker.DockerOptions {
  const endpoint = endpointOf(env);
  const blank = { host: undefined, port: undefined, ca: undefined, cert: undefined, key: undefined };
  if (/^unix:\/\/./.test(endpoint)) return { ...blank, protocol: "http", socketPath: endpoint.slice("unix://".length) };
  if (!/^tcp:\/\/./.test(endpoint) || !URL.canParse(endpoint)) {
    throw new ExplainedError(`DOCKER_HOST is "${endpoint}". Set it to unix:///PATH or tcp://HOST:PORT, or unset it.`);
  }
  const { hostname: host, port } = new URL(endpoint);
  const certificates = env.DOCKER_CERT_PATH;
  if (!certificates) return { ...blank, host, port: port || 2375, protocol: env.DOCKER_TLS_VERIFY ? "https" : "http" };
  const [ca, cert, key] = ["ca", "cert", "key"].map((name) => readFileSync(join(certificates, `${name}.pem`)));
  return { host, port: port || 2376, protocol: "https", ca, cert, key };
}

/** For `catch`: turns the engine's refusals with these HTTP statuses into `undefined`. */
export function ignoring(...statuses: number[]): (error: { statusCode?: number }) => undefined {
  return (error) => {
    if (!statuses.includes(error.statusCode ?? 0)) throw error;
    return undefined;
  };
}

export function explainDockerFailure(cause: unknown, endpoint: string): unknown {
  if (!(cause instanceof Error) || cause instanceof ExplainedError) return cause;
  const explained = (message: string): ExplainedError => new ExplainedError(message, { cause });
  if ("statusCode" in cause) {
    return explained(
      `Docker refused: ${cause.message.trim()}. Check \`docker info\` and the FIX_ME_DOCKER_ and FIX_ME_SANDBOX_ variables.`,
    );
  }
  if (!("code" in cause)) return cause;
  if (cause.code === "EACCES" || cause.code === "EPERM") {
    return explained(
      `This user may not use Docker at ${endpoint}. Add it to the docker group and log in again, or point DOCKER_HOST at a rootless engine.`,
    );
  }
  return explained(
    `Docker does not answer at ${endpoint} (${cause.code}). Install and start it, point DOCKER_HOST at an engine, or set FIX_ME_SANDBOX=bubblewrap.`,
  );
}

/** Pulls `image` unless the engine has it. */
export async function ensureImage(
  docker: Docker,
  image: string,
  signal: AbortSignal,
): Promise<Docker.ImageInspectInfo> {
  // The name goes into a request's path as it is.
  if (!/^[a-z0-9][\w.:@/-]*$/i.test(image) || image.includes("..")) {
    throw new ExplainedError(`"${image}" is not an image's name. Set environment.image to one such as node:22.`);
  }
  const present = await docker.getImage(image).inspect().catch(ignoring(404));
  if (present) return present;
  try {
    await pull(docker, image, signal);
    return await docker.getImage(image).inspect();
  } catch (cause) {
    throw new ExplainedError(
      `The image ${image} could not be pulled: ${messageOf(cause).trim()}. Check its name in environment.image. ` +
        "If it is private, pull it on Fix-Me's machine first.",
      { cause },
    );
  }
}

async function pull(docker: Docker, image: string, abortSignal: AbortSignal): Promise<void> {
  const progress = await docker.pull(image, { abortSignal });
  const records = await new Promise<{ error?: string }[]>((resolve, reject) => {
    docker.modem.followProgress(progress, (error, output) => (error ? reject(error) : resolve(output)));
  });
  // A pull that fails half-way still ends as a success.
  const failure = records.find((record) => record.error);
  if (failure) throw new Error(failure.error);
}
