import { z } from "zod";
import type { Sandbox } from "../core/ports/sandbox.js";

const readingSchema = z.object({ paths: z.array(z.string()), digest: z.string() });
const receiptSchema = z.object({
  /** The output of installing system packages, where that failed. */
  unprovided: z.string().optional(),
  /** The runtime that the project asks for could not be had. */
  lacksRuntime: z.boolean().optional(),
  /** What commands that a person or a model wrote read. */
  custom: readingSchema.optional(),
  /** What detected commands read, where they also built something; and whether a later commit builds that again. */
  built: readingSchema.extend({ commit: z.string(), renewed: z.boolean() }).optional(),
  /** The detected build fails after set-up that it was not written for. */
  buildFails: z.boolean().optional(),
  /** The commit was built here, and all that this made is still in place. */
  isBuilt: z.boolean().optional(),
  /** How long the commands that made it took. */
  ms: z.number().optional(),
});

/** Tracked paths that set-up read, and a digest of what it saw there. */
export type PathsRead = z.infer<typeof readingSchema>;

/** How an installation came about. It is kept inside the snapshot, so that the two are evicted together. */
export type Receipt = z.infer<typeof receiptSchema>;

const FILE = ".fix-me-receipt.json";

export async function readReceipt(sandbox: Sandbox): Promise<Receipt> {
  const bytes = await sandbox.readFile(`${sandbox.home}/${FILE}`);
  return bytes ? receiptSchema.parse(JSON.parse(new TextDecoder().decode(bytes))) : {};
}

export function writeReceipt(sandbox: Sandbox, receipt: Receipt): Promise<void> {
  return sandbox.writeFile(`${sandbox.home}/${FILE}`, Buffer.from(JSON.stringify(receipt)));
}
