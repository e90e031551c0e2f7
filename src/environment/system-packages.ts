import { shellWord } from "../core/shell.js";
import type { OrderedVariables } from "./commands.js";

const SYSTEM = "$HOME/.system";
const APT = "$TMPDIR/apt";

/**
 * Unpacks Debian packages, and those of their dependencies that the image lacks, under the home folder. Nothing in a
 * sandbox runs as root, so their installation scripts do not run. A name that the image's distribution lacks is passed
 * over, since CI's is usually Ubuntu.
 */
export function unpackPackages(names: string[]): string {
  const options = `-o Dir::State::lists="${APT}/lists" -o Dir::Cache="${APT}" -o Debug::NoLocking=1`;
  return [
    `mkdir -p "${APT}/lists/partial" "${APT}/archives/partial" "${SYSTEM}/lib"`,
    `apt-get -qq ${options} update`,
    `names=$(apt-cache ${options} show ${names.map(shellWord).join(" ")} 2>/dev/null | sed -n 's/^Package: //p')`,
    `apt-get -qq ${options} install --download-only --no-install-recommends --no-upgrade $names`,
    `find "${APT}/archives" -name '*.deb' -exec dpkg-deb -x {} "${SYSTEM}" \\;`,
    // A development package's link to its library dangles when the image already has that library.
    `find "${SYSTEM}" -xtype l | while read -r link; do target=$(readlink -m "$link"); if [ -e "${SYSTEM}$target" ]; then ln -sf "${SYSTEM}$target" "$link"; else ln -sf "\${target#${SYSTEM}}" "$link"; fi; done`,
    `for kind in lib include; do ln -sfn "usr/$kind/$(uname -m)-linux-gnu" "${SYSTEM}/native-$kind"; done`,
  ].join("\n");
}

const LIBRARIES = [
  `${SYSTEM}/native-lib`,
  `${SYSTEM}/usr/lib`,
  `${SYSTEM}/lib/x86_64-linux-gnu`,
  `${SYSTEM}/lib/aarch64-linux-gnu`,
].join(":");

/** What lets programs, the linker and compilers find those packages. */
export const PACKAGE_VARIABLES: OrderedVariables = [
  ["PATH", `$PATH:${SYSTEM}/usr/bin:${SYSTEM}/usr/sbin:${SYSTEM}/bin`],
  ["LD_LIBRARY_PATH", LIBRARIES],
  ["LIBRARY_PATH", LIBRARIES],
  ["CPATH", `${SYSTEM}/usr/include:${SYSTEM}/native-include`],
  ["PKG_CONFIG_PATH", `${SYSTEM}/native-lib/pkgconfig:${SYSTEM}/usr/share/pkgconfig`],
  ["CMAKE_PREFIX_PATH", `${SYSTEM}/usr`],
];
