import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /undefined: (?:\w+\.)?(\w+)$/gm,
    /has no field or method (\w+)|unknown field '?(\w+)/g,
    /(?:too many|not enough) arguments in call to (?:\S+\.)?(\w+)/g,
    /no required module provides package ([^\s;]+)|package (\S+) is not in (?:std|GOROOT)/g,
  ],
  freeText: /\.go$/,
};
