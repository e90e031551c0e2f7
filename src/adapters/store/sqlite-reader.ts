import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import {
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import pLimit from "p-limit";
import type { Tables } from "./schema.js";

/** Plain JavaScript, so that it runs the same from the source and from the build. */
const PROGRAM = `
const { parentPort, workerData } = require("node:worker_threads");
const database = new (require(workerData.libsql))(workerData.file);
database.exec("pragma query_only = on; pragma busy_timeout = 10000; pragma temp_store = memory");
parentPort.on("message", (query) => {
  if (!query) {
    database.close();
    return parentPort.close();
  }
  try {
    parentPort.postMessage({ rows: database.prepare(query.sql).all(query.parameters) });
  } catch (error) {
    parentPort.postMessage({ failure: error.message });
  }
});`;

/** SQLite blocks the thread that asks it, so long reads get a thread of their own. It starts with the first of them. */
export function sqliteReader(file: string): Kysely<Tables> {
  const inTurn = pLimit(1);
  let thread: Worker | undefined;

  function start(): Worker {
    const workerData = { file, libsql: createRequire(import.meta.url).resolve("libsql") };
    const forget = (): void => {
      thread = undefined;
    };
    return new Worker(PROGRAM, { eval: true, workerData, execArgv: [] }).on("error", forget);
  }

  const connection: DatabaseConnection = {
    executeQuery: ({ sql, parameters }) =>
      inTurn(async () => {
        thread ??= start();
        thread.ref();
        thread.postMessage({ sql, parameters });
        const [{ rows, failure }] = await once(thread, "message");
        thread.unref();
        if (failure !== undefined) throw new Error(failure);
        return { rows };
      }),
    streamQuery() {
      throw new Error("The reader does not stream.");
    },
  };

  class ThreadDriver extends DummyDriver {
    override acquireConnection = async (): Promise<DatabaseConnection> => connection;
    override destroy = (): Promise<void> =>
      inTurn(async () => {
        if (!thread) return;
        thread.ref();
        thread.postMessage(null);
        await once(thread, "exit");
      });
  }

  return new Kysely({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => new ThreadDriver(),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
}
