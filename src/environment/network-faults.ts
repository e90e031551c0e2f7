import { Outage } from "../core/errors.js";
import type { CommandResult, NetworkFault } from "../core/ports/sandbox.js";
import { matches } from "../core/variables.js";
import { PUBLIC_REGISTRIES } from "../ecosystems/packages.js";

/** How package managers and git word a server's passing failure, which a proxy cannot see inside TLS. */
const SERVER_FAILURE =
  /\b(?:E|ERR_PNPM_FETCH_|too many |HTTP error |returned error: |got (?=\d{3}$)|status(?: code)?: )(429|50[0234])\b|\b(429|50[0234])\W{1,3}(?:Too Many Requests|Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)/m;
const NO_NETWORK = /\b(EAI_AGAIN|ENETUNREACH)\b|Temporary failure in name resolution|[Nn]etwork is unreachable/;
const PROXY_HINT =
  "Set-up reaches the network only through the proxy in HTTP_PROXY and HTTPS_PROXY. A program that ignores them, such as ssh, has none.";
const MOST_NOTES = 10;

/** Throws an Outage when a set-up command's result says nothing about the repository, since a registry was failing. */
export function checkForOutage({ exitCode, output, network }: CommandResult): void {
  const faults = network?.faults ?? [];
  const hasFailed = exitCode !== 0;
  for (const fault of faults) {
    if (fault.kind === "down") {
      // A command that succeeds may have skipped an optional package. A host that never answered may be firewalled.
      const matters = hasFailed ? fault.isSource || output.includes(fault.host) : fault.wasUp;
      if (matters) throw registryDown(fault, output);
    } else if (hasFailed && fault.kind === "upstream-down") {
      throw new Outage("Set-up cannot reach the proxy of Fix-Me's machine.", { of: "registry", output });
    } else if (hasFailed && fault.kind === "upstream-password") {
      const message =
        "The proxy of Fix-Me's machine refuses its password. Whoever operates Fix-Me can correct HTTPS_PROXY and HTTP_PROXY.";
      throw new Outage(message, { of: "registry", needsMending: true, output });
    }
  }
  const status = hasFailed && network?.usedTunnels && faults.length === 0 && SERVER_FAILURE.exec(output.slice(-8000));
  if (status) throw registryDown({ host: "", how: status[1] ?? status[2] ?? "", isSource: true }, output);
}

function registryDown(
  { host, how, isSource }: { host: string; how: string; isSource: boolean },
  output: string,
): Outage {
  // A source that is no public registry is one of the operator's own hosts, which are not named in public.
  const name = isSource && !PUBLIC_REGISTRIES.some((glob) => matches(host, glob)) ? "A package source" : host;
  const failure = /^\d+$/.test(how) ? `answers with status ${how}` : `does not answer (${how})`;
  return new Outage(`${name}, which set-up needs, ${failure}.`, {
    of: "registry",
    output: `${host}\n${output.slice(-2000)}`.trim(),
  });
}

/** Lines for the end of a failed step's output. Many tools hide what a proxy answered. */
export function networkNotes(faults: NetworkFault[], output: string): string[] {
  const notes = [...new Set(faults.map(noteOf))].slice(0, MOST_NOTES);
  return NO_NETWORK.test(output) ? [...notes, PROXY_HINT] : notes;
}

function noteOf(fault: NetworkFault): string {
  const { host } = fault;
  switch (fault.kind) {
    case "not-public":
      return `Fix-Me refused ${host}, which is not at a public address. If set-up needs it, whoever operates Fix-Me can add it to FIX_ME_SETUP_ALLOW.`;
    case "not-listed":
      return `Fix-Me refused ${host}, which is new to this repository. To allow it, a maintainer can add it to \`environment.hosts\` in .github/fix-me.yml.`;
    case "upstream-refused":
      return `The proxy of Fix-Me's machine refused ${host}. Whoever operates Fix-Me can allow it there, and add it to FIX_ME_SETUP_ALLOW so that it is asked for by name.`;
    case "not-found":
      return `Fix-Me's machine found no way to ${host}. Check the name.`;
    default:
      return `${host} could not be reached.`;
  }
}
