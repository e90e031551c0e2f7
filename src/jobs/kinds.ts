import { closedKind } from "./backlog/closed.js";
import { returnedKind } from "./backlog/returned.js";
import { retryAllKind, statusKind } from "./backlog/status.js";
import { backportKind } from "./backport/kind.js";
import { checkKind } from "./check/kind.js";
import { checkSettingsKind } from "./errands/check-settings.js";
import { conflictKind } from "./errands/conflict.js";
import { costKind } from "./errands/cost.js";
import { helpKind, mistypedKind } from "./errands/help.js";
import { releaseKind, releaseOnReadyKind } from "./errands/release.js";
import { stopAllKind, stopKind } from "./errands/stop.js";
import { fixKind } from "./fix/kind.js";
import { followUpKind } from "./follow-up/kind.js";
import type { JobKind } from "./kind.js";
import { promoteKind } from "./promote/kind.js";
import { reproduceKind } from "./reproduce/kind.js";
import { compareKind } from "./rivals/kind.js";
import { triageKind } from "./triage/kind.js";
import { verifyKind, verifyPushKind } from "./verify/kind.js";

/** Every kind of job, in the order in which `/fix-me help` lists their commands. */
export const KINDS: JobKind[] = [
  fixKind,
  retryAllKind,
  followUpKind,
  stopKind,
  stopAllKind,
  statusKind,
  costKind,
  checkKind,
  reproduceKind,
  compareKind,
  triageKind,
  verifyKind,
  verifyPushKind,
  backportKind,
  releaseKind,
  helpKind,
  mistypedKind,
  releaseOnReadyKind,
  checkSettingsKind,
  promoteKind,
  conflictKind,
  closedKind,
  returnedKind,
];
