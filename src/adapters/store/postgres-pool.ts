import type { Socket } from "node:net";
import pg from "pg";
import { ExplainedError, messageOf } from "../../core/errors.js";

const SILENCE_MS = 10_000;
/** By SQLSTATE: connection, deadlock, resources, shutdown, input and output; a standby; an idle transaction. */
const PASSING = /^(08|40|53|57|58|25006|25P03)/;

/** `schema` is searched first. */
export function openPool(url: string, { schema, ...config }: pg.PoolConfig & { schema?: string }): pg.Pool {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new ExplainedError(
      "DATABASE_URL is not a PostgreSQL address. Set it to postgres://USER:PASSWORD@HOST/DATABASE, or unset it for SQLite.",
    );
  }
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "fix-me",
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    // PgBouncer refuses these as start-up parameters.
    async onConnect(client) {
      // A process that freezes must not keep its locks.
      await client.query(`set idle_in_transaction_session_timeout = ${SILENCE_MS}`);
      if (schema)
        await client.query("select set_config('search_path', $1 || ', ' || current_setting('search_path'), false)", [
          schema,
        ]);
    },
    ...config,
  });
  // A lost connection also fails its query, if it has one. Unheard, these events would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return pool;
}

/** A server that vanishes sends nothing, and TCP would wait a quarter of an hour for it. */
export function dropSilentConnections(pool: pg.Pool): void {
  const socketOf = (client: pg.PoolClient): Socket => client.connection.stream as Socket;
  pool.on("acquire", (client) => {
    const socket = socketOf(client);
    socket.removeAllListeners("timeout");
    socket.setTimeout(SILENCE_MS, () => socket.destroy(new Error("PostgreSQL did not answer")));
  });
  pool.on("release", (_, client) => socketOf(client).setTimeout(0));
}

/** What does not come from the server comes from the way to it. */
export function isOutage(error: unknown): boolean {
  return error instanceof pg.DatabaseError ? PASSING.test(error.code ?? "") : !(error instanceof TypeError);
}

/** Leaves out the address, which holds a password. */
export function cannotOpen(cause: unknown): ExplainedError {
  const reason = cause instanceof AggregateError ? cause.errors[0] : cause;
  const advice =
    cause instanceof ExplainedError
      ? ""
      : ". Check that PostgreSQL 13 or later runs there and lets this user make tables";
  return new ExplainedError(
    `The database at DATABASE_URL cannot be opened: ${messageOf(reason)}${advice}, or set DATABASE_URL to another.`,
  );
}
