import type { Documents } from "../../core/ports/documents.js";
import { type Parser, parseApart } from "./parse-apart.js";

// PDF.js is given bytes and no address for fonts or character maps, so it has nothing to fetch.
const PDF: Parser = {
  library: "unpdf",
  parse: `async ({ getResolvedPDFJS }, data, { first, last }) => {
    const { getDocument } = await getResolvedPDFJS();
    const pdf = await getDocument({ data, isEvalSupported: false, disableFontFace: true, useSystemFonts: false }).promise;
    const pages = [];
    for (let number = first; number <= Math.min(last, pdf.numPages); number++) {
      const { items } = await (await pdf.getPage(number)).getTextContent();
      pages.push(items.map(({ str, hasEOL }) => (hasEOL ? str + "\\n" : str)).join(""));
    }
    return { pageCount: pdf.numPages, pages };
  }`,
};

export const readPdf: Documents["readPdf"] = async (pdf, range, signal) => {
  const answer = await parseApart<{ pageCount: number; pages: string[] }>(PDF, pdf, range, signal);
  return answer.kind === "parsed" ? { kind: "read", ...answer.result } : answer;
};
