import type { Runner } from "../runner.js";

/** It is started through Rake or a script of the project's own, which take no list of files, so it is not narrowed. */
export const minitest: Runner = { name: "minitest" };
