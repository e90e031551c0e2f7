import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../../support/needs.js";
import { needsSandbox, scratchFolder, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { outputOf } from "./rig.js";

/** An operator's home folder with these files, all executable. */
function homeWith(files: Record<string, string>) {
  const home = scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
  }
  return home;
}

describe("the operator's toolchains under bubblewrap", () => {
  needsSandbox("bubblewrap");

  test("toolchains in a home folder work read-only, and nothing else of that folder shows", async () => {
    const secrets = [".npmrc", ".ssh/id", ".cargo/credentials.toml", ".nvm/v20/etc/npmrc", ".local/share/keyring"];
    const HOME = homeWith({
      ".cargo/bin/cargo": 'cat "$RUSTUP_HOME/stable"',
      ".rustup/stable": "rust\n",
      ".pyenv/shims/py": 'cat "$PYENV_ROOT/versions/3"',
      ".pyenv/versions/3": "pyenv\n",
      ".nvm/v20/bin/nvm-node": 'cat "$(dirname "$0")/../lib/module"',
      ".nvm/v20/lib/module": "nvm\n",
      ".local/bin/other": "",
      ".local/share/pipx/poetry/bin/poetry": 'cat "$(dirname "$(readlink "$0")")/../pyvenv.cfg"',
      ".local/share/pipx/poetry/pyvenv.cfg": "pipx\n",
      "conda/conda-meta/history": "",
      "conda/bin/conda": "",
      ...Object.fromEntries([...secrets, "conda/.condarc", "conda/data/runs.db"].map((path) => [path, "s3cret"])),
    });
    symlinkSync(join(HOME, ".local/share/pipx/poetry/bin/poetry"), join(HOME, ".local/bin/poetry"));
    const agent = createServer().listen(join(HOME, "conda/agent.sock"));
    onTestFinished(() => void agent.close());
    await once(agent, "listening");
    const folders = [".cargo/bin", ".pyenv/shims", ".nvm/v20/bin", ".local/bin", "conda/bin", ".", "..", "missing"];
    const PATH = [...folders.map((folder) => join(HOME, folder)), process.env.PATH].join(":");
    const env = { HOME, PATH, RUSTUP_HOME: undefined, PYENV_ROOT: undefined };
    const sandbox = await startSandbox(testSandboxes("bubblewrap", env, join(HOME, "conda/data")));

    expect(await outputOf(sandbox, "cargo; py; nvm-node; poetry")).toBe("rust\npyenv\nnvm\npipx\n");
    expect(await outputOf(sandbox, 'cd "$IT"; grep -rl s3cret .; test ! -S conda/agent.sock', { IT: HOME })).toBe("");
    await expect(sandbox.writeFile(join(HOME, ".cargo/bin/cargo"), Buffer.from(""))).rejects.toThrow("Read-only");
  });

  test("this machine's Node and git work, and its passwords and private keys are absent", async () => {
    const sandbox = await startSandbox(testSandboxes("bubblewrap"));
    const versions = "node --version; git --version";
    expect(await outputOf(sandbox, versions)).toBe(execFileSync("bash", ["-c", versions], { encoding: "utf8" }));
    expect(await outputOf(sandbox, "ls -d /etc/shadow /etc/ssh /etc/ssl/private /run 2>&-; true")).toBe("");
  });

  test("the operator's certificates come along", async () => {
    const env = { SSL_CERT_FILE: join(homeWith({ "ca.pem": "trusted" }), "ca.pem") };
    const sandbox = await startSandbox(testSandboxes("bubblewrap", env), { network: true });
    const output = await outputOf(sandbox, 'cat "$SSL_CERT_FILE"');
    expect(output).toBe("trusted");
  });
});

describe.each(["bubblewrap", "none"] as const)("Python in a %s sandbox", (kind) => {
  needsSandbox(kind);
  needs("Python outside a venv", "python3 -c 'import site; assert site.ENABLE_USER_SITE'");

  test("imports what the operator installed with pip --user", async () => {
    const PYTHONUSERBASE = scratchFolder();
    const env = { ...process.env, PYTHONUSERBASE };
    execFileSync(
      "bash",
      ["-c", 'site=$(python3 -m site --user-site); mkdir -p "$site"; echo "print(7)" >"$site/mine.py"'],
      { env },
    );
    const sandbox = await startSandbox(testSandboxes(kind, { PYTHONUSERBASE }));
    expect(await outputOf(sandbox, "python3 -c 'import mine'")).toBe("7\n");
  });
});

describe("an operator whose bubblewrap does not work", () => {
  test("hears what bwrap said and what to do", async () => {
    const refusing = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    const PATH = `${homeWith({ bwrap: refusing })}:${process.env.PATH}`;
    await expect(testSandboxes("bubblewrap", { PATH }).probe()).rejects.toThrow(/uid map.*user namespaces/);
  });

  test("is told to install it when it is missing", async () => {
    const PATH = scratchFolder();
    execFileSync("bash", ["-c", 'ln -s $(type -P bash ls rm grep cut) "$0"', PATH]);
    await expect(testSandboxes("bubblewrap", { PATH }).probe()).rejects.toThrow("bubblewrap is not installed");
  });
});
