import { fromEach } from "../ecosystems.js";
import type { Language } from "./language.js";

export const LANGUAGES: Language[] = fromEach(({ imports }) => imports);

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ files }) => files.test(path));
}
