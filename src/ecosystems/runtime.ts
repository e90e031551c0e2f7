/** Where a runtime goes when the machine lacks it. Its `bin` leads the PATH. */
export const RUNTIME_HOME = "$HOME/.runtime";

/** Installs a package of conda-forge as the runtime, on a machine that has micromamba. */
export function fromConda(specification: string): string {
  const options = `--yes --quiet --no-rc --root-prefix "$TMPDIR/mamba" --channel conda-forge --prefix "${RUNTIME_HOME}"`;
  return `micromamba create ${options} ${specification}`;
}

/** A command that succeeds when the first version that `command` prints begins with one of these. */
export function printsVersion(command: string, versions: string[]): string {
  const choices = versions.map((version) => version.replaceAll(".", "\\.")).join("|");
  return `${command} 2>&1 | grep -qE '^[^0-9]*(${choices})([^0-9]|$)'`;
}
