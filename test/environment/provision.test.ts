import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { withVariables } from "../../src/environment/commands.js";
import { PACKAGE_VARIABLES, unpackPackages } from "../../src/environment/system-packages.js";
import { inCleanRoom } from "../../src/judge/clean-room.js";
import { makeRepository } from "../support/git.js";
import { needs } from "../support/needs.js";
import { needsSandbox, scratchFolder, startSandbox, testSandboxes } from "../support/sandboxes.js";
import { job, workflow } from "./ci/rig.js";
import { HAS_WHEELS, wheelIndex } from "./registries.js";
import { prepare, printed, signal } from "./rig.js";

const NODE = { "package.json": JSON.stringify({ scripts: { test: "node --test" } }), "a.test.js": "" };

describe("in bubblewrap", () => {
  const NODE_18 = join(process.env.FIX_ME_TEST_RUNNERS ?? "/opt/fix-me-runners", "node18/bin");
  needsSandbox("bubblewrap");
  needs("Node 18 and PostgreSQL", `${NODE_18}/node -v && ls /usr/lib/postgresql/*/bin/initdb`);

  test("a pinned Node is installed, and one that cannot be is told of", async () => {
    // It stands in for conda-forge, which has only Node 18.
    const tools = join(scratchFolder(), "bin");
    mkdirSync(tools);
    const link = `mkdir -p ~/.runtime/bin && ln -s ${NODE_18}/node ~/.runtime/bin`;
    writeFileSync(join(tools, "micromamba"), `#!/bin/bash\n[[ $* = *nodejs=18 ]] && ${link}`, { mode: 0o755 });
    writeFileSync(join(tools, "npm"), "#!/bin/sh\nexit 1", { mode: 0o755 });
    const sandboxes = testSandboxes("bubblewrap", { PATH: `${tools}:${process.env.PATH}:${NODE_18}` });

    const project = makeRepository({ ...NODE, ".nvmrc": "v18\n" });
    expect(await printed(await prepare(sandboxes, project), "node -v")).toMatch(/^v18\./);
    project.commit({ ".nvmrc": "16" });
    expect((await prepare(sandboxes, project)).notes.join()).toContain("Node 16, which could not be installed");
  });

  test.for([
    ["refuses", "RequireMavenVersion", "3.9.16"],
    ["accepts", "", "3.8.7"],
  ])("a build that %s the host's Maven", async ([, rule, expected]) => {
    // It stands in for an old Maven, and for Maven Central.
    const tools = join(scratchFolder(), "bin");
    mkdirSync(tools);
    const unpack = 'cd "$TMPDIR" && echo echo 3.9.16 >mvn && install -D mvn maven/apache-maven-3.9.16/bin/mvn';
    const script = `case $* in *validate) cat pom.xml ;; *:unpack*) ${unpack} ;; *) echo 3.8.7 ;; esac`;
    writeFileSync(join(tools, "mvn"), `#!/bin/bash\n${script}`, { mode: 0o755 });
    const sandboxes = testSandboxes("bubblewrap", { PATH: `${tools}:${process.env.PATH}` });

    const project = makeRepository({ "pom.xml": `<project><name>${rule}</name></project>` });
    const environment = await prepare(sandboxes, project);
    expect([await printed(environment, "mvn --version"), environment.notes]).toEqual([expected, []]);
  });

  test("CI's PostgreSQL runs inside each sandbox, and another service is told of", async () => {
    const services = {
      db: { image: "postgres:16", env: { POSTGRES_USER: "shop", POSTGRES_DB: "orders" }, ports: ["5433:5432"] },
      search: { image: "elasticsearch:8" },
    };
    const env = { DATABASE_URL: "postgres://shop:secret@localhost:5433/orders" };
    const project = makeRepository({ ...NODE, ...workflow({ test: job(["npm test"], { services, env }) }) });
    const environment = await prepare(testSandboxes("bubblewrap"), project);
    const query = `~/.postgres/bin/psql "$DATABASE_URL" -Atc 'select current_database()'`;
    expect(await printed(environment, query)).toBe("orders");
    expect(environment.notes.join()).toContain("`elasticsearch:8` were not started");
  });
});

describe("a compiled extension", () => {
  needs("a C compiler and the packages of .ci/install/wheels.sh", `cc --version && ${HAS_WHEELS}`);

  test("is rebuilt for a patch to its header", async () => {
    const project = makeRepository({
      "setup.py": `from setuptools import *\nsetup(name="fast", ext_modules=[Extension("fast", ["fast.c"])])`,
      "limit.h": "#define LIMIT 1\n",
      "fast.c": `#include <Python.h>
#include "limit.h"
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
  PyObject *module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "limit", LIMIT);
  return module;
}`,
      "tests/test_fast.py": "import fast",
    });
    const environment = await prepare(testSandboxes("none"), project, { env: await wheelIndex() });
    const base = project.head;
    const diff = await project.repository.diff(base, project.commit({ "limit.h": "#define LIMIT 2\n" }));
    const { output } = await inCleanRoom({ environment, signal }, Buffer.from(diff).toString("base64"), (sandbox) =>
      sandbox.run("python3 -c 'import fast; print(fast.limit)'", { timeoutSeconds: 60 }),
    );
    expect(output).toBe("2\n");
  });
});

describe("Debian packages", () => {
  needs("apt and dpkg", "command -v apt-get dpkg-deb");

  test("are unpacked under the home folder with their dependencies, and an unknown name is passed over", async () => {
    const mirror = scratchFolder();
    const index = Object.entries({ "shop-tool": "Depends: shop-part\n", "shop-part": "" }).map(([name, depends]) => {
      const control = `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n${depends}`;
      const script = `mkdir -p ${name}/{DEBIAN,usr/bin}; cat >${name}/DEBIAN/control
        printf '#!/bin/sh\\necho ${name}' >${name}/usr/bin/${name}; chmod -R 755 ${name}; dpkg-deb -b ${name} >/dev/null
        echo "Size: $(wc -c <${name}.deb)"; echo "SHA256: $(sha256sum <${name}.deb | cut -c-64)"`;
      return `${control}Filename: ${name}.deb\n${execFileSync("bash", ["-ec", script], { cwd: mirror, input: control })}`;
    });
    writeFileSync(join(mirror, "Packages"), index.join("\n"));
    writeFileSync(join(mirror, "sources.list"), `deb [trusted=yes] copy:${mirror} ./`);
    const settings = `Dir::Etc "${mirror}"; APT::Sandbox::User "root";`;
    writeFileSync(join(mirror, "settings"), settings);

    const variables = [...PACKAGE_VARIABLES, ["APT_CONFIG", join(mirror, "settings")] as [string, string]];
    const sandbox = await withVariables(await startSandbox(testSandboxes("none")), variables);
    const script = `set -e; ${unpackPackages(["shop-tool", "only-in-ubuntu"])}\nshop-tool; shop-part`;
    expect((await sandbox.run(script, { timeoutSeconds: 100 })).output).toMatch(/shop-tool\nshop-part\n$/);
  });
});
