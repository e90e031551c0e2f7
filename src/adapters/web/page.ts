import { messageOf } from "../../core/errors.js";
import type { Documents } from "../../core/ports/documents.js";
import { download } from "./download.js";
import { type Parser, parseApart } from "./parse-apart.js";
import type { Network } from "./public-network.js";
import type { Upstream } from "./upstream.js";

export const PAGE_SECONDS = 20;
const MOST_CHARACTERS = 100_000;

const HTML: Parser = {
  library: "html-to-text",
  parse: `async ({ convert }, bytes, options) => convert(new TextDecoder().decode(bytes), options)`,
};
const LAYOUT = {
  wordwrap: false,
  selectors: [
    ...["img", "svg", "nav", "noscript", "template"].map((selector) => ({ selector, format: "skip" })),
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
    { selector: "table", format: "dataTable", options: { uppercaseHeaderCells: false } },
  ],
};

export function pageReader(
  network: Network,
  seconds = PAGE_SECONDS,
  upstream: Upstream = () => null,
): Documents["readPage"] {
  return async ({ url: address, domains }, signal) => {
    const deadline = AbortSignal.timeout(seconds * 1000);
    try {
      const { url, type, body } = await download(
        { network, upstream },
        address,
        domains,
        AbortSignal.any([signal, deadline]),
      );
      const source = new TextDecoder(type.params.get("charset") ?? "utf-8").decode(body);
      const text = type.subtype.includes("html")
        ? await parseApart<string>(HTML, Buffer.from(source), LAYOUT, signal)
        : { kind: "parsed" as const, result: source };
      if (text.kind === "unread") return text;
      const rest = text.result.length > MOST_CHARACTERS ? "\n[… the rest is past the limit for a page …]" : "";
      return { kind: "read", url: url.href, text: text.result.slice(0, MOST_CHARACTERS) + rest };
    } catch (error) {
      signal.throwIfAborted();
      return { kind: "unread", reason: deadline.aborted ? `The site took more than ${seconds} s.` : messageOf(error) };
    }
  };
}
