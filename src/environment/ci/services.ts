import { shellWord } from "../../core/shell.js";
import { type Contexts, interpolate, UNKNOWN } from "./expressions.js";
import type { WorkflowJob } from "./workflow-file.js";

/** A container that a job's tests talk to. */
export interface CiService {
  image: string;
  env: Record<string, string>;
  /** Where the tests find it, when that is not its usual port. */
  port: number | null;
}

/** A service as a program inside the sandbox. */
export interface LocalService {
  packages: string[];
  setup: string[];
  start: string[];
}

interface JobServices {
  services: CiService[];
  /** The `job.services` context. */
  ports: Record<string, { ports: Record<string, string> }>;
  /** A job in a container calls each service by its name, which means nothing in a sandbox. */
  onLoopback(env: Record<string, string>): Record<string, string>;
}

export function servicesOf(job: WorkflowJob, contexts: Contexts): JobServices {
  const read = Object.entries(job.services).map(([name, { image, env, ports }]) => {
    const [outer = "", inner = outer] = interpolate(ports[0] ?? "", contexts).match(/\d+/g) ?? [];
    const values = Object.entries(env).map(([key, value]) => [key, interpolate(value, contexts)]);
    const service = {
      image: interpolate(image, contexts),
      env: Object.fromEntries(values),
      port: Number(outer) || null,
    };
    return { name, service, ports: { [inner]: outer } };
  });
  const hosts = job.container === undefined ? [] : read.map(({ name }) => name);
  const local = (key: string, value: string): string =>
    /HOST/i.test(key) && hosts.includes(value)
      ? "127.0.0.1"
      : value.replace(/(?<=@|:\/\/)[\w-]+(?=:\d|\/|$)/, (host) => (hosts.includes(host) ? "127.0.0.1" : host));
  return {
    services: read.map(({ service }) => service).filter(({ image }) => image !== ""),
    ports: Object.fromEntries(read.map(({ name, ports }) => [name, { ports }])),
    onLoopback: (env) => Object.fromEntries(Object.entries(env).map(([key, value]) => [key, local(key, value)])),
  };
}

/** Null for an image whose server Fix-Me cannot run. The version is the distribution's, whatever the image's tag. */
export function asLocal(service: CiService): LocalService | null {
  const name = service.image.replace(/[:@].*/, "").replace(/.*\//, "");
  if (/^postg(res|is)/.test(name)) return postgres(service);
  if (/^(redis|valkey)/.test(name)) {
    const port = service.port ?? 6379;
    const server = `redis-server --port ${port} --dir "$TMPDIR" --save '' --daemonize yes`;
    return { packages: ["redis-server"], setup: [], start: [server, untilListening(port)] };
  }
  if (name === "memcached") {
    const port = service.port ?? 11211;
    return {
      packages: ["memcached"],
      setup: [],
      start: [`memcached -d -l 127.0.0.1 -p ${port}`, untilListening(port)],
    };
  }
  return null;
}

function untilListening(port: number): string {
  return `for _ in {1..300}; do (: </dev/tcp/127.0.0.1/${port}) 2>/dev/null && break; sleep 0.1; done; : </dev/tcp/127.0.0.1/${port}`;
}

function postgres({ env, port }: CiService): LocalService {
  const named = (value: string | undefined): string | undefined => (value?.includes(UNKNOWN) ? undefined : value);
  const user = named(env.POSTGRES_USER) || "postgres";
  const database = named(env.POSTGRES_DB) || user;
  const bin = '"$HOME/.postgres/bin"';
  const data = '-D "$HOME/.postgres/data"';
  const create = shellWord(`CREATE DATABASE "${database.replaceAll('"', '""')}"`);
  const programs = '$(ls -d {,"$HOME/.system"}/usr/lib/postgresql/*/bin/initdb 2>/dev/null | tail -1)';
  return {
    packages: ["postgresql"],
    setup: [
      [
        `mkdir -p "$HOME/.postgres" && ln -sfn "$(dirname "${programs}")" ${bin}`,
        `${bin}/initdb ${data} --auth=trust --no-sync --encoding=UTF8 --wal-segsize=1 --username=${shellWord(user)}`,
        ...(database === "postgres" ? [] : [`echo ${create} | ${bin}/postgres --single ${data} postgres`]),
      ].join(" && "),
    ],
    start: [`${bin}/pg_ctl start ${data} -l "$TMPDIR/postgres.log" -o "-F -p ${port ?? 5432} -k $TMPDIR"`],
  };
}
