/** The reason is a sentence or two for a model, with the next step. */
export interface Unread {
  kind: "unread";
  reason: string;
}

/** `pages` holds the text of those asked for, as far as the file goes. */
export type PdfText = { kind: "read"; pageCount: number; pages: string[] } | Unread;

export interface PageRequest {
  /** The request's place in the journal, by which a recording finds its answer. */
  path: string;
  url: string;
  /** The only hosts that may be asked, in every redirect too. `*.` stands for any subdomain. */
  domains: string[];
}

/** `url` is where the redirects led. */
export type PageText = { kind: "read"; url: string; text: string } | Unread;

/** Turns untrusted documents into text on the host, within limits of size, time and memory. */
export interface Documents {
  /** Pages are numbered from 1. */
  readPdf(pdf: Uint8Array, pages: { first: number; last: number }, signal: AbortSignal): Promise<PdfText>;
  readPage(request: PageRequest, signal: AbortSignal): Promise<PageText>;
}
