import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { mean, median } from "simple-statistics";
import { endpointOf } from "../src/adapters/sandbox/docker-engine.js";
import { createSandboxes } from "../src/adapters/sandbox/sandboxes.js";
import type { Sandbox } from "../src/core/ports/sandbox.js";
import { TOOLCHAINS } from "../src/ecosystems/ecosystems.js";
import { type Benchmark, type BenchmarkOptions, readRows } from "./benchmark.js";
import { type Base, withBases } from "./borrowed.js";
import { ownLoop } from "./replay/own-loop.js";
import { playTo } from "./replay/recording.js";

interface Trajectory {
  instance_id: string;
  submission: string;
  messages: { role: string; content: string }[];
}

/** How one loop did on one trajectory. */
interface Replayed {
  same: boolean;
  overheads: number[];
}

const SHORTEST = 12;
const IMAGE = process.env.FIX_ME_BENCH_IMAGE || "python:3.9";
/** A Python that has mini-swe-agent 2. */
const PEER = process.env.FIX_ME_BENCH_PEER || "python3";
const SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";

/** The recorded commands of mini-swe-agent's runs, fed to Fix-Me's loop and to its own, each in a container of one image. */
const replay: Benchmark = async (options, print) => {
  const dataDir = mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  const env = { ...process.env, FIX_ME_SANDBOX: process.env.FIX_ME_SANDBOX || "docker", FIX_ME_DATA: dataDir };
  const hasPeer = env.FIX_ME_SANDBOX === "docker" && (await succeeds(run(env, PEER, "-c", "import minisweagent")));
  const rows: { own: Replayed; peer: Replayed | null }[] = [];
  await withBases(options, async (baseOf) => {
    for (const trajectory of chosen(options)) {
      const { own, peer } = await replayOne(env, trajectory, baseOf(trajectory.instance_id), hasPeer);
      rows.push({ own, peer });
      print({ instance_id: trajectory.instance_id, steps: own.overheads.length, ...figuresOf([own], peer && [peer]) });
    }
  }).finally(() => rmSync(dataDir, { recursive: true, force: true }));
  const peers = hasPeer ? rows.flatMap(({ peer }) => peer ?? []) : null;
  const only_peer = rows.filter(({ own, peer }) => peer?.same && !own.same).length;
  const owns = rows.map(({ own }) => own);
  return { ...figuresOf(owns, peers), only_peer, trajectories: rows.length };
};

export default replay;

function chosen(options: BenchmarkOptions): Trajectory[] {
  const hasSubject = ({ instance_id }: Trajectory): boolean =>
    existsSync(join(options.repos ?? "", instance_id.replace("__", "+").replace(/-\d+$/, "")));
  const usable = readRows<Trajectory>(options, "trajectories.jsonl").filter(hasSubject);
  if (usable.length === 0) throw new Error("No trajectory's repository was found. Pass --repos with their clones.");
  return usable.sort((a, b) => a.messages.length - b.messages.length).slice(0, SHORTEST);
}

function figuresOf(own: Replayed[], peer: Replayed[] | null): object {
  const shareSame = (all: Replayed[]): number => mean(all.map(({ same }) => Number(same)));
  const per = (statistic: typeof mean, all: Replayed[]): number =>
    Number(statistic(all.flatMap(({ overheads }) => overheads)).toFixed(1));
  return {
    same_patch: shareSame(own),
    peer_same_patch: peer && shareSame(peer),
    overhead_ms: per(mean, own),
    peer_overhead_ms: peer && per(mean, peer),
    median_overhead_ms: per(median, own),
    peer_median_overhead_ms: peer && per(median, peer),
  };
}

async function replayOne(
  env: NodeJS.ProcessEnv & { FIX_ME_SANDBOX: string; FIX_ME_DATA: string },
  { messages, submission }: Trajectory,
  base: Base,
  hasPeer: boolean,
): Promise<{ own: Replayed; peer: Replayed | null }> {
  const sandboxes = createSandboxes(env.FIX_ME_SANDBOX as "docker", {
    toolchains: TOOLCHAINS,
    dataDir: env.FIX_ME_DATA,
    env,
  });
  const sandbox = await sandboxes.start({
    from: { image: IMAGE },
    network: false,
    signal: new AbortController().signal,
  });
  // A reply with no block, or several, was refused in the recording too.
  const commands = messages
    .map(({ role, content }) => (role === "assistant" ? [...content.matchAll(/```bash\s*\n(.*?)\n```/gs)] : []))
    .flatMap((blocks) => (blocks.length === 1 ? (blocks[0]?.[1] ?? []) : []))
    .filter((command) => !command.includes(SUBMIT))
    .map((command) => command.trim().replaceAll("/testbed", sandbox.root));

  async function score(played: { result: Uint8Array; overheads: number[] }): Promise<Replayed> {
    const treeWith = (patch: Uint8Array): Promise<object> => base.repository.apply(base.commit, patch);
    const [mine, recorded] = [await treeWith(played.result), await treeWith(Buffer.from(submission))];
    return { same: "tree" in mine && "tree" in recorded && mine.tree === recorded.tree, overheads: played.overheads };
  }

  try {
    await checkOut(sandbox, base);
    const peer = hasPeer ? await score(await peerLoop(env, sandbox, commands)) : null;
    const played = await playTo(commands, { name: "submit_patch", arguments: {} }, (LLM_BASE_URL) =>
      ownLoop({ ...env, LLM_BASE_URL, LLM_API: "chat", LLM_API_KEY: "none" }, sandbox, base),
    );
    return { own: await score(played), peer };
  } finally {
    await sandbox.close();
  }
}

async function checkOut(sandbox: Sandbox, { repository, commit }: Base): Promise<void> {
  await sandbox.writeFile(`${sandbox.tmp}/git.tar`, repository.exportCommit(commit));
  const { exitCode, output } = await sandbox.run('tar -xf "$TMPDIR/git.tar" && git reset --hard', {
    timeoutSeconds: 600,
  });
  if (exitCode !== 0) throw new Error(`The base could not be checked out: ${output}`);
}

/** The peer starts its own container, from an image of the sandbox as it stands. */
async function peerLoop(
  env: NodeJS.ProcessEnv,
  sandbox: Sandbox,
  commands: string[],
): Promise<{ result: Buffer; overheads: number[] }> {
  const container = (await sandbox.run("cat /etc/hostname", { timeoutSeconds: 60 })).output.trim();
  const image = String(await run(env, "docker", "commit", container)).trim();
  const submit = { name: "bash", arguments: { command: `${SUBMIT} && git add -A && git diff --cached` } };
  const program = join(import.meta.dirname, "replay/peer.py");
  try {
    return await playTo(commands, submit, (url) => run(env, PEER, program, image, sandbox.root, url));
  } finally {
    const left = String(await run(env, "docker", "ps", "--all", "--quiet", "--filter", `ancestor=${image}`));
    await succeeds(run(env, "docker", "rm", "--force", ...left.split("\n").filter(Boolean)));
    await succeeds(run(env, "docker", "rmi", "--force", image));
  }
}

/** Gives a program no key of the operator's, and keeps the peer from the network and the home folder. */
async function run(env: NodeJS.ProcessEnv, program: string, ...args: string[]): Promise<Buffer> {
  const { PATH, FIX_ME_DATA } = env;
  const quiet = {
    MSWEA_SILENT_STARTUP: "1",
    MSWEA_GLOBAL_CONFIG_DIR: FIX_ME_DATA,
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
  };
  const options = {
    env: { PATH, DOCKER_HOST: endpointOf(env), ...quiet },
    encoding: "buffer",
    maxBuffer: 2 ** 28,
  } as const;
  return (await promisify(execFile)(program, args, options)).stdout;
}

function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}
