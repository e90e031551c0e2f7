import type Docker from "dockerode";
import { ExplainedError, SandboxLost } from "../../core/errors.js";
import type { Sandbox, Sandboxes, StartOptions } from "../../core/ports/sandbox.js";
import { variable } from "../../core/variables.js";
import { bridgeCommand } from "./bridge.js";
import { ChannelSandbox, type Enclosure, FIXED_PATHS } from "./channel-sandbox.js";
import { attach, createContainer, furnish, removeAbandonedContainers, removeContainer } from "./docker-container.js";
import { connect, endpointOf, ensureImage, explainDockerFailure, outageOrExplained } from "./docker-engine.js";
import { containerGauge, execute } from "./docker-exec.js";
import { DockerSnapshots } from "./docker-snapshots.js";
import { type Limits, readLimits } from "./limits.js";
import { readNetworkSettings, WayOut } from "./way-out.js";

interface EngineInfo {
  NCPU: number;
  CpuCfsQuota: boolean;
  Runtimes?: Record<string, unknown>;
  Warnings?: string[] | null;
}

const PROBE_SILENCE_MS = 20_000;
/** Committing a large installation is silent for minutes. */
const WORK_SILENCE_MS = 15 * 60_000;
const SWEEP_EVERY_MS = 3600_000;

export function dockerSandboxes(dataDir: string, env: NodeJS.ProcessEnv): Sandboxes {
  const asked = readLimits(env);
  const settings = readNetworkSettings(env);
  const runtime = variable(env, "FIX_ME_DOCKER_RUNTIME");
  let info: EngineInfo | undefined;
  let sweptAt = 0;

  async function withEngine<Result>(
    work: (docker: Docker, store: DockerSnapshots) => Promise<Result>,
    silenceMs = WORK_SILENCE_MS,
    explain = outageOrExplained,
  ): Promise<Result> {
    const docker = await connect(env, silenceMs);
    return work(docker, new DockerSnapshots(docker, dataDir)).catch((error: unknown) => {
      throw explain(error, endpointOf(env));
    });
  }

  async function probe(docker: Docker): Promise<string[]> {
    const { Runtimes = {}, Warnings }: EngineInfo = await docker.info();
    if (runtime && !(runtime in Runtimes)) {
      const known = Object.keys(Runtimes).join(", ");
      throw new ExplainedError(`FIX_ME_DOCKER_RUNTIME is "${runtime}", which Docker lacks. Choose one of ${known}.`);
    }
    const warnings = (Warnings ?? []).map((warning) => `Docker: ${warning.replace(/^WARNING: /, "")}`);
    if (!env.FIX_ME_DOCKER_NETWORK) return warnings;
    return [
      ...warnings,
      "FIX_ME_DOCKER_NETWORK has no effect. Name the private hosts that set-up needs in FIX_ME_SETUP_ALLOW.",
    ];
  }

  /** The engine refuses a CPU limit that the machine or its kernel cannot meet. Zero is none. */
  async function limitsOn(docker: Docker): Promise<Limits> {
    info ??= (await docker.info()) as EngineInfo;
    return { ...asked, cpus: info.CpuCfsQuota ? Math.min(asked.cpus, info.NCPU) : 0 };
  }

  async function sweep(docker: Docker, store: DockerSnapshots): Promise<void> {
    sweptAt = Date.now();
    await removeAbandonedContainers(docker);
    await store.removeReplaced();
  }

  async function enclose(docker: Docker, store: DockerSnapshots, options: StartOptions): Promise<Enclosure> {
    const { from, network, signal } = options;
    const limits = await limitsOn(docker);
    // The command line has no schedule to sweep by.
    if (Date.now() - sweptAt >= SWEEP_EVERY_MS) await sweep(docker, store);
    const source =
      "image" in from
        ? { image: from.image, labels: await store.labelsOver(await ensureImage(docker, from.image, signal)) }
        : { image: await store.use(from.snapshot), labels: {} };
    const plan = { ...source, limits, runtime };
    const container = await createContainer(docker, plan);
    try {
      if ("image" in from) await furnish(container);
      const streams = await attach(docker, container);
      await container.start().catch((error: unknown) => {
        streams.stdin.destroy();
        throw error;
      });
      const bridge = () => withEngine(() => execute(docker, container, bridgeCommand()));
      return {
        paths: FIXED_PATHS,
        streams,
        variables: { USER: "sandbox" },
        openWayOut: network ? async () => WayOut.bridged(settings, await bridge()) : undefined,
        disk: { shareBytes: limits.diskBytes, gauge: containerGauge(docker, container) },
        explainLoss: () => withEngine(async (engine) => void (await engine.ping()), PROBE_SILENCE_MS),
        save: (name) => withEngine(() => store.save(name, container)),
        destroy: () => withEngine(() => removeContainer(container)).finally(() => streams.stdin.destroy()),
      };
    } catch (error) {
      await removeContainer(container);
      throw error;
    }
  }

  async function start(options: StartOptions): Promise<Sandbox> {
    const { from, signal } = options;
    try {
      signal.throwIfAborted();
      const opening = ChannelSandbox.open(await withEngine((docker, store) => enclose(docker, store, options)), signal);
      return await ("image" in from ? checkImage(opening, from.image) : opening);
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    }
  }

  return {
    kind: "docker",
    probe: () => withEngine(probe, PROBE_SILENCE_MS, explainDockerFailure),
    start,
    snapshots: () => withEngine((_, store) => store.list()),
    removeSnapshot: (name) => withEngine((_, store) => store.remove(name)),
    sweep: () => withEngine(sweep),
  };
}

async function checkImage(opening: Promise<Sandbox>, image: string): Promise<Sandbox> {
  const unfit = (fault: string, output?: string): ExplainedError => {
    const advice =
      "Set environment.image to one with bash, coreutils, tar, git and perl. Slim and Alpine images lack some.";
    return new ExplainedError(`The image ${image} ${fault}. ${advice}`, { output });
  };
  const sandbox = await opening.catch((error: unknown) => {
    throw error instanceof SandboxLost ? unfit("cannot run bash", error.output) : error;
  });
  const check = 'for program in git tar head mkdir; do type "$program" &>/dev/null || echo "$program"; done';
  const { exitCode, output } = await sandbox.run(check, { timeoutSeconds: 30 });
  if (exitCode === 0 && output === "") return sandbox;
  await sandbox.close();
  throw unfit(`lacks ${output.trim().replaceAll("\n", ", ") || "coreutils"}`);
}
