import semver from "semver";
import type { Runtime } from "../../core/environment-plan.js";
import type { CiJob } from "../ci-job.js";
import type { Folder } from "../folder.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import { fromConda, printsVersion, RUNTIME_HOME } from "../runtime.js";
import type { Package } from "./package.js";

/** In order of preference, for a range. */
const MAJORS = [22, 24, 20, 18, 16, 14, 12, 26];
const ALL_MAJORS = Array.from({ length: 30 }, (_, index) => index + 8);
const CODE_NAMES: Record<string, string> = { gallium: "16", hydrogen: "18", iron: "20", jod: "22", krypton: "24" };
/** The oldest Node that each release of pnpm runs on, where that is newer than projects assume. */
const PNPM_NEEDS: Record<string, number> = { "11": 22 };

/** The version for the image's tag, and what a sandbox without images must have. */
export async function nodeVersion(
  folders: Folder[],
  pkg: Package,
  job?: CiJob,
): Promise<{ version: string; runtime?: Runtime }> {
  const pin = (await pinnedVersion(folders, [".nvmrc", ".node-version"], ["nodejs", "node"])) ?? pkg.volta.node;
  const exact = versionNumber(pin) ?? pin?.match(/^lts\/([a-z]+)$/i)?.[1]?.toLowerCase();
  if (exact) {
    const number = CODE_NAMES[exact] ?? versionNumber(exact);
    return { version: exact, ...(number && { runtime: runtimeOf(number, [number]) }) };
  }
  const range = semver.validRange(pkg.engines.node) ?? "*";
  const oldest = PNPM_NEEDS[/^pnpm@(\d+)/.exec(pkg.packageManager ?? "")?.[1] ?? ""] ?? 0;
  const allowed = ALL_MAJORS.filter((major) => major >= oldest && semver.satisfies(`${major}.99.0`, range));
  // A project is taken to work on every version between those that it is tested with.
  const tested = (job?.versions.node ?? []).map((each) => Number.parseInt(each.replace(/^v/, ""), 10) || 22);
  const inCi = allowed.filter((major) => major >= Math.min(...tested) && major <= Math.max(...tested));
  const choices = inCi.length > 0 ? inCi : allowed;
  const version = String(
    MAJORS.find((major) => choices.includes(major)) ?? choices[0] ?? semver.minVersion(range) ?? 22,
  );
  // `lts/*` and `latest` pin nothing.
  const isPinnedByCi = inCi.length > 0 && job?.versions.node?.every((each) => /^v?\d/.test(each));
  const accepted = isPinnedByCi ? inCi : allowed;
  const takesAny = [18, 26].every((major) => accepted.includes(major));
  return { version, ...(!takesAny && accepted.length > 0 && { runtime: runtimeOf(version, accepted.map(String)) }) };
}

function runtimeOf(version: string, accepted: string[]): Runtime {
  const build = "node-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')";
  const fromNpm = `npm install --no-save --force --ignore-scripts --prefix "$TMPDIR/node" "${build}@${version}" && mkdir -p "${RUNTIME_HOME}/bin" && mv "$TMPDIR"/node/node_modules/node-linux-*/bin/node "${RUNTIME_HOME}/bin"`;
  return {
    name: `Node ${version}`,
    check: printsVersion("node --version", accepted),
    sources: [fromConda(`nodejs=${version}`), fromNpm],
  };
}
