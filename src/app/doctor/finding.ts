import { ExplainedError, messageOf } from "../../core/errors.js";

/** Only `failed` keeps Fix-Me from working. The message of a warning or a failure ends with how to mend it. */
export interface Diagnosis {
  status: "ok" | "warning" | "failed" | "skipped";
  message: string;
}

export type DoctorCheck = () => Promise<Diagnosis>;

export const ok = (message: string): Diagnosis => ({ status: "ok", message });
export const warning = (message: string): Diagnosis => ({ status: "warning", message });
export const failed = (message: string): Diagnosis => ({ status: "failed", message });
export const skipped = (message: string): Diagnosis => ({ status: "skipped", message });

/** Whatever a check throws is its failure. */
export function examine(check: DoctorCheck): Promise<Diagnosis> {
  return check().catch((error: unknown) =>
    failed([messageOf(error), error instanceof ExplainedError && error.output].filter(Boolean).join("\n")),
  );
}
