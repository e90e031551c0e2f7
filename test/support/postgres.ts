import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pRetry from "p-retry";
import pg from "pg";

/** For `needs`. Debian keeps the server's programs off the PATH. */
export const POSTGRES_PROBE = "ls -d /usr/lib/postgresql/*/bin/initdb || command -v initdb";
export const POSTGRES_PASSWORD = "an-operators-password";

function program(name: string) {
  const initdb = spawnSync("bash", ["-c", POSTGRES_PROBE], { encoding: "utf8" }).stdout.trim().split("\n").at(-1) ?? "";
  return join(initdb, "..", name);
}

/** PostgreSQL refuses to run as root. */
function owner(): { uid?: number; gid?: number } {
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export async function query(url: string, text: string) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A real server of its own, on loopback, in a scratch folder. `durable: false` saves waiting for the disk. */
export async function startPostgres({ durable = true } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "fix-me-postgres-"));
  const as = { ...owner(), cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  if (as.uid !== undefined && as.gid !== undefined) chownSync(folder, as.uid, as.gid);
  writeFileSync(join(folder, "password"), POSTGRES_PASSWORD, { mode: 0o644 });
  const layout = ["-D", "data", "-U", "fixme", "-E", "UTF8", "-A", "md5", "--pwfile=password", "--no-sync"];
  execFileSync(program("initdb"), layout, as);
  const port = await freePort();
  const urlOf = (database: string) => `postgres://fixme:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${database}`;

  async function boot() {
    const settings = ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", "", ...(durable ? [] : ["-F"])];
    const child = spawn(program("postgres"), settings, { ...as, stdio: "ignore" });
    const exited = once(child, "exit");
    const kill = () => child.kill("SIGQUIT");
    process.once("exit", kill);
    await pRetry(() => query(urlOf("postgres"), "select 1"), { retries: 600, minTimeout: 100, factor: 1 });
    return async () => {
      process.off("exit", kill);
      kill();
      await exited;
    };
  }

  let halt = await boot();
  let databases = 0;
  return {
    /** Makes an empty database, and gives its DATABASE_URL. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(urlOf("postgres"), `create database ${name}`);
      return urlOf(name);
    },
    /** Ends the server with no warning to its clients. `resume` starts it again. */
    crash: () => halt(),
    async resume() {
      halt = await boot();
    },
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export const PGBOUNCER = "/usr/sbin/pgbouncer";

/** A real PgBouncer on loopback, with its default settings, in front of that database. */
export async function startPgBouncer(database: string) {
  const folder = mkdtempSync(join(tmpdir(), "fix-me-pgbouncer-"));
  const as = { ...owner(), cwd: folder, env: {} };
  if (as.uid !== undefined && as.gid !== undefined) chownSync(folder, as.uid, as.gid);
  const url = new URL(database);
  const upstream = `* = host=127.0.0.1 port=${url.port}`;
  url.port = String(await freePort());
  const own = ["listen_addr = 127.0.0.1", `listen_port = ${url.port}`, "unix_socket_dir =", "auth_file = users"];
  writeFileSync(join(folder, "ini"), ["[databases]", upstream, "[pgbouncer]", ...own, ""].join("\n"), { mode: 0o644 });
  writeFileSync(join(folder, "users"), `"fixme" "${POSTGRES_PASSWORD}"\n`, { mode: 0o644 });
  const child = spawn(PGBOUNCER, ["ini"], { ...as, stdio: "ignore" });
  const exited = once(child, "exit");
  await pRetry(() => query(url.href, "select 1"), { retries: 600, minTimeout: 100, factor: 1 });
  return {
    url: url.href,
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
