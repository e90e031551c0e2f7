import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /(?:does not provide an export named|Named export) '([\w$]+)'/g,
    /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?([^\s'"]+)/g,
    /Package subpath '([^']+)' is not defined/g,
    /(?<![\w$])([\w$]+)\)?(?:\(\.\.\.\))? is not (?:a function|a constructor|defined)/g,
    /(?:TS2304|TS2552): Cannot find name '([\w$]+)'/g,
    /has no exported member (?:named )?'([\w$]+)'|TS2551: Property '([\w$]+)'/g,
  ],
  missingModule: /Cannot find (module|package)/,
  frame: /(?:^|[\s("]|\\n)(?:file:\/\/)?([^\s()"\\]{1,300}\.(?:[cm]?[jt]sx?|vue|svelte)):\d+:\d+/gm,
};
