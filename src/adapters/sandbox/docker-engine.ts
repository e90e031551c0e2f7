import { readFileSync } from "node:fs";
import { join } from "node:path";
import type Docker from "dockerode";
import { diskFull, ExplainedError, messageOf, Outage } from "../../core/errors.js";
import { variable } from "../../core/variables.js";

const NO_SPACE = /no space left|disk quota exceeded/i;
/** How the engine words an image registry's passing failure. A name that cannot be looked up is more likely mistyped. */
const PASSING_PULL_FAILURE =
  /toomanyrequests|status(?: code)?:? (?:429|50[0234])|50[234] (?:Bad|Service|Gateway)|timeout|connection (?:refused|reset)|unexpected EOF/i;
/** What the engine says when one image cannot be run or added to, however healthy the engine is. */
const IMAGE_FAULT =
  /exec: "|executable file not found|exec format error|unable to find (?:user|group)|no matching (?:entries|manifest)|does not match the specified platform|not a directory|cannot overwrite|too many (?:levels of symbolic )?links|invalid (?:environment variable|volume|mount|reference)|max depth exceeded/i;

export function endpointOf(env: NodeJS.ProcessEnv): string {
  return variable(env, "DOCKER_HOST");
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

/** During a run, an engine that fails, does not answer or has no room is waited for. */
export function outageOrExplained(cause: unknown, endpoint: string): unknown {
  const explained = explainDockerFailure(cause, endpoint);
  if (explained === cause || !(cause instanceof Error)) return explained;
  const output = messageOf(explained);
  if (NO_SPACE.test(cause.message)) return diskFull(output);
  if ("statusCode" in cause) {
    if (Number(cause.statusCode) < 500) return explained;
    if (IMAGE_FAULT.test(cause.message))
      return new ExplainedError("Docker cannot use this repository's image. Set environment.image to another.", {
        output,
        cause,
      });
    return new Outage("Docker is failing on Fix-Me's machine.", { of: "sandbox", output, cause });
  }
  const needsMending = "code" in cause && (cause.code === "EACCES" || cause.code === "EPERM");
  const message = needsMending
    ? "Fix-Me may not use Docker. Whoever operates it can run `fix-me doctor` for the remedy."
    : "Docker does not answer on Fix-Me's machine.";
  return new Outage(message, { of: "sandbox", needsMending, output, cause });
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
    const output = messageOf(cause);
    // The engine itself went away.
    if (cause instanceof Error && "code" in cause) throw cause;
    if (NO_SPACE.test(output)) throw diskFull(output);
    if (PASSING_PULL_FAILURE.test(output) && !output.includes("lookup ")) {
      throw new Outage("The registry that holds this repository's image is failing.", {
        of: "registry",
        output,
        cause,
      });
    }
    throw new ExplainedError(
      `The image ${image} could not be pulled: ${output.trim()}. Check its name in environment.image. ` +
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
