import { goImports } from "../go/imports.js";
import { jvmImports } from "../jvm/imports.js";
import { nodeImports } from "../node/imports.js";
import { pythonImports } from "../python/imports.js";
import { rustImports } from "../rust/imports.js";
import type { Language } from "./language.js";

export const LANGUAGES: Language[] = [pythonImports, nodeImports, goImports, rustImports, jvmImports];

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ files }) => files.test(path));
}
