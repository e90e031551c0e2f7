import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /error\[E0(?:405|412|422|425|432|433|599|609)\][^`\n]*`([\w:]+)`/g,
    /error\[E0560\].* named `(\w+)`/g,
    /error\[E0061\][\s\S]*?\n *\d+ \|.*?\bfn (\w+)/g,
  ],
  freeText: /\.rs$/,
};
