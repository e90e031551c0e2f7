import type { Runner } from "../runner.js";

/** Its command takes one folder and one pattern in place of files, so it is not narrowed. */
export const uvu: Runner = { name: "uvu" };
