import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /undefined (?:local variable or )?method [`']([\w?!=]+)'(?! for nil)/g,
    /uninitialized constant (?:\w+::)*(\w+)/g,
    /cannot load such file -- (\S+)/g,
    /unknown keywords?: :?(\w+)/g,
  ],
  missingModule: /cannot load such file/,
  frame: /^[ \t]*(?:from |# )?(?:\.\/)?(\S+\.rb):\d+:in /gm,
};
