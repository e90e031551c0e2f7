import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type GitHub, type HostedIssue, type HostedRepository, startGitHub } from "../../test/support/github/index.js";
import { startPostgres } from "../../test/support/postgres.js";
import { type FakeReply, type SeenRequest, startProvider } from "../../test/support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../test/support/samples.js";
import { bash, scripted, textOf } from "../../test/support/script.js";
import { serviceEnv } from "./service-env.js";

export type StoreKind = "sqlite" | "postgresql";

/** An issue whose run is real, with what the provider has billed for it. */
export interface Case {
  issue: HostedIssue;
  /** Its model never submits, so only the cap ends its run. */
  endless: boolean;
  usd: number;
  /** Calls that the provider had been sent before. */
  repeated: number;
  asked: Set<string>;
}

/** A GitHub stand-in, a scripted model that keeps its own accounts, and a store. */
export interface World {
  env: NodeJS.ProcessEnv;
  github: GitHub;
  repository: HostedRepository;
  cases: Case[];
  label(endless: boolean): Promise<void>;
  close(): Promise<void>;
}

export const CAP_USD = 0.25;
export const USD_PER_MILLION = 3;
const THINKING_MS = 300;
const SETTINGS = `
search: { method: none }
challenge: { rounds: 0 }
budget: { usd_per_issue: ${CAP_USD}, usd_per_day: 1000, usd_per_month: 1000, open_pull_requests: 1000 }
agents: { reporter: { max_output_tokens: 1000, steps: 500 }, fixer: { max_output_tokens: 1000 } }
`;

export const hasEnded = ({ issue }: Case): boolean => issue.comments.some(({ body }) => /opened #|### Cost/.test(body));

export async function openWorld(store: StoreKind): Promise<World> {
  const cases: Case[] = [];
  const script = scripted(CART_SCRIPT);

  /** It bills a call on arrival, as a provider does whether or not the caller lives to hear the reply. */
  async function respond(request: SeenRequest): Promise<FakeReply> {
    const asking = cases[Number(/\(case (\d+)\)/.exec(textOf(request))?.[1])] as Case;
    const usage = { input: Math.ceil(JSON.stringify([request.messages, request.body.tools]).length / 4), output: 50 };
    asking.usd += ((usage.input + usage.output) * USD_PER_MILLION) / 1e6;
    const turn = `${request.tools} ${request.messages.length}`;
    if (asking.asked.has(turn)) asking.repeated++;
    asking.asked.add(turn);
    await sleep(THINKING_MS);
    const reply = asking.endless ? bash(`seq ${request.messages.length} 1500`) : await script(request);
    return { ...reply, usage } as FakeReply;
  }

  const [github, provider] = [await startGitHub(), await startProvider(respond)];
  const postgres = store === "postgresql" ? await startPostgres() : null;
  const data = mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  const repository = github.addRepository("acme/cart", { files: { ...CART, ".github/fix-me.yml": SETTINGS } });
  const env = {
    ...serviceEnv(data, github, provider),
    DATABASE_URL: postgres ? await postgres.createDatabase() : "",
    LLM_INPUT_PRICE: String(USD_PER_MILLION),
    LLM_OUTPUT_PRICE: String(USD_PER_MILLION),
  };
  return {
    env,
    github,
    repository,
    cases,
    async label(endless) {
      const issue = await repository.openIssue({ ...CART_ISSUE, title: `${CART_ISSUE.title} (case ${cases.length})` });
      cases.push({ issue, endless, usd: 0, repeated: 0, asked: new Set() });
      await issue.label("fix-me");
    },
    async close() {
      await Promise.all([github.close(), provider.close(), postgres?.stop()]);
      rmSync(data, { recursive: true, force: true });
    },
  };
}
