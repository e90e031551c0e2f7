import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /cannot import name '?(\w+)/g,
    /No module named '?([\w.]+)/g,
    /has no attribute ['"](\w+)/g,
    /NameError: (?:global )?name '(\w+)'/g,
    /unexpected keyword argument ['"](\w+)/g,
    /\b(\w+)\(\) (?:takes .* (?:was|were) given|missing \d+ required)/g,
  ],
  missingModule: /No module named/,
  frame: /File "([^"\n]+)", line \d+|^(\S+\.py):\d+:/gm,
};
