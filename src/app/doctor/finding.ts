import { ExplainedError, messageOf } from "../../core/errors.js";

/** Only `failed` keeps Fix-Me from working. The message of a warning or a failure ends with how to mend it. */
export interface Finding {
  status: "ok" | "warning" | "failed" | "skipped";
  message: string;
}

export type Check = () => Promise<Finding>;

export const ok = (message: string): Finding => ({ status: "ok", message });
export const warning = (message: string): Finding => ({ status: "warning", message });
export const failed = (message: string): Finding => ({ status: "failed", message });
export const skipped = (message: string): Finding => ({ status: "skipped", message });

/** Whatever a check throws is its failure. */
export function examine(check: Check): Promise<Finding> {
  return check().catch((error: unknown) =>
    failed([messageOf(error), error instanceof ExplainedError && error.output].filter(Boolean).join("\n")),
  );
}
