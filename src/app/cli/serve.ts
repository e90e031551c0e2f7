import { existsSync } from "node:fs";
import { serve } from "../serve.js";
import { onStopSignal } from "./signals.js";

export async function serveCommand(): Promise<void> {
  // As Probot does. `fix` reads none, since it is often run inside the repository that it is fixing.
  if (existsSync(".env")) process.loadEnvFile();
  const service = await serve(process.env);
  await new Promise<void>(onStopSignal);
  await service.stop();
}
