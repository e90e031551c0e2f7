import { isUtf8 } from "node:buffer";

export interface Line {
  text: string;
  /** Empty on a last line that has none. */
  ending: string;
}

/** A file as lines, from which its very bytes can be had again. */
export interface TextFile {
  /** Latin-1 gives every byte a character of its own, so it carries any encoding but UTF-8 through unharmed. */
  encoding: "utf8" | "latin1";
  bom: string;
  lines: Line[];
}

export function readTextFile(content: Uint8Array): TextFile {
  const encoding = isUtf8(content) ? "utf8" : "latin1";
  const text = Buffer.from(content).toString(encoding);
  const bom = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const lines = (text.slice(bom.length).match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    const ending = ["\r\n", "\n"].find((each) => line.endsWith(each)) ?? "";
    return { text: line.slice(0, line.length - ending.length), ending };
  });
  return { encoding, bom, lines };
}

/** Null when the file's encoding cannot hold one of the characters. */
export function encodeTextFile({ encoding, bom, lines }: TextFile): Uint8Array | null {
  const text = bom + lines.map((line) => line.text + line.ending).join("");
  return encoding === "latin1" && /[\u0100-\uFFFF]/.test(text) ? null : Buffer.from(text, encoding);
}

const NEWLINE = 0x0a;

export function countLines(content: Uint8Array): number {
  let breaks = 0;
  for (let at = 0; at < content.length; at++) if (content[at] === NEWLINE) breaks++;
  return breaks + Number(content.length > 0 && content.at(-1) !== NEWLINE);
}
