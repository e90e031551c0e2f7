import type { Config } from "../core/config/schema.js";
import { attempt as samplePatches } from "./agentless/patches.js";
import { report as sampleReproductions } from "./agentless/reproductions.js";
import type { Pipeline } from "./pipeline.js";
import { attempt } from "./roles/fixer.js";
import { report } from "./roles/reporter.js";

export const PIPELINES: Record<Config["pipeline"], Pipeline> = {
  "two-agent": { report, attempt },
  agentless: { report: sampleReproductions, attempt: samplePatches },
};
