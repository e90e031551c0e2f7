import { networkInterfaces } from "node:os";
import type { NetworkFault } from "../../core/ports/sandbox.js";
import { authorityOf, isLoopback, type Target } from "../web/host-list.js";
import type { ProxiedRequest } from "../web/proxy.js";

const MOST_REMEMBERED = 200;

/** What became of a sandbox's requests. A failure is forgotten once the same request succeeds. */
export class Traffic {
  private readonly failures = new Map<string, ProxiedRequest>();
  private readonly everReached = new Set<string>();
  private readonly tunnels = new Map<string, Target>();

  /** `isSource` tells registries and the operator's hosts from the rest. */
  constructor(private readonly isSource: (target: Target) => boolean) {}

  record(attempt: ProxiedRequest): void {
    const authority = authorityOf(attempt);
    const request = `${authority} ${attempt.path ?? ""}`;
    const isSource = this.isSource(attempt);
    if (attempt.kind !== "reached") {
      if (this.failures.size < (isSource ? 2 : 1) * MOST_REMEMBERED) this.failures.set(request, attempt);
      return;
    }
    this.failures.delete(request);
    if (!isSource || this.everReached.size >= MOST_REMEMBERED) return;
    if (attempt.isTunnel) this.tunnels.set(authority, attempt);
    if (attempt.isTunnel || attempt.path) this.everReached.add(authority);
  }

  /** The sources to which tunnels were opened since the last call. Their answers could not be seen. */
  takeTunnels(): Target[] {
    const targets = [...this.tunnels.values()];
    this.tunnels.clear();
    return targets;
  }

  /** The failures since the last call, one for each host and kind. */
  takeFaults(): NetworkFault[] {
    const faults = [...this.failures.values()].flatMap((attempt) => this.faultOf(attempt) ?? []);
    this.failures.clear();
    return [...new Map(faults.map((fault) => [`${fault.kind} ${fault.host}`, fault])).values()];
  }

  private faultOf(attempt: ProxiedRequest): NetworkFault | null {
    const host = attempt.port === 80 || attempt.port === 443 ? attempt.host : authorityOf(attempt);
    if (attempt.kind === "reached") return null;
    if (attempt.kind !== "down") return { kind: attempt.kind, host };
    const isSource = this.isSource(attempt);
    if (!isSource && isLoopback(attempt.host)) return null;
    // Waiting helps neither a name that does not exist nor a machine that is on no network.
    const isUnknown = attempt.how === "ENOTFOUND" || (attempt.how === "EAI_AGAIN" && !isSource);
    const isLasting = isUnknown || (!isLoopback(attempt.host) && !isOnNetwork());
    if (isLasting) return { kind: "not-found", host };
    return { kind: "down", host, how: attempt.how, isSource, wasUp: this.everReached.has(authorityOf(attempt)) };
  }
}

function isOnNetwork(): boolean {
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal));
}
