import type { FailureWording } from "../knowledge.js";

export const failures: FailureWording = {
  missingName: [
    /undefined reference to [`'‘](?:\w+::)*(\w+)/g,
    /(?:implicit declaration of|call to undeclared|too (?:many|few) arguments to) function ['‘](\w+)/g,
    /['‘](\w+)['’] (?:undeclared|was not declared|is not a member of|does not name a type)/g,
    /(?:no member named|use of undeclared identifier|unknown type name) ['‘](\w+)/g,
    /no matching function for call to ['‘](?:\w+::)*(\w+)/g,
    /fatal error: '?(?:\S*\/)?([\w-]+)\.\w+'?:? (?:No such file|file not found)/g,
  ],
  freeText: /\.(c|cc|cpp|cxx)$/,
};
