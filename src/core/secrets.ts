import { unescape as percentDecode } from "node:querystring";

export const SHORTEST_SECRET = 8;
export const WITHHELD = "‹withheld›";

/** Markdown, and JSON around it, put backslashes before punctuation. */
const ESCAPES = String.raw`\\{0,4}`;

const WORD_START = String.raw`(?<!(?<!\\)\w)`;
const NOT_A_NAME = String.raw`(?=[\w.\\-]{0,40}[A-Z0-9])`;

/** GitHub's tokens come and go, and their length varies, so they are known by their shape: plain, and as git sends them. */
const TOKEN_SHAPES = [
  String.raw`${WORD_START}(?:gh[pousr]|github${ESCAPES}_pat)${ESCAPES}_${NOT_A_NAME}(?:[A-Za-z0-9]|${ESCAPES}[._-]){19,4000}[\w-]`,
  "(?<=[Bb]asic )eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/]+=*",
];

/** Such as `postgres` or `placeholder`: hiding it would garble ordinary text, and so give it away. */
const PLAIN_WORD = /^[a-z]{1,15}$/;

/** What may be shown to nobody: the operator's secrets in their usual spellings, and anything like a GitHub token. */
export class Secrets {
  readonly #known: RegExp | null;
  readonly #any: RegExp;

  constructor(values: string[]) {
    const parts = values.flatMap(secretParts).filter((part) => !PLAIN_WORD.test(part));
    const known = secretSpellings(parts).map((spelling) =>
      spelling.replace(/[^A-Za-z0-9]/g, (mark) => `${ESCAPES}\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`),
    );
    this.#known = known.length > 0 ? new RegExp(known.join("|")) : null;
    this.#any = new RegExp([...known, ...TOKEN_SHAPES].join("|"), "g");
  }

  readonly hide = (text: string): string => text.replace(this.#any, WITHHELD);

  /** A copy of plain JSON, with `hide` applied to each text in it. */
  hideIn<Data>(data: Data): Data {
    return JSON.parse(
      JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? this.hide(value) : value)),
    );
  }

  /** A made-up token that the repository's own files hold already is no reason to withhold a patch beside it. */
  areInPatch(diff: string): boolean {
    const added = diff.split("\n").filter((line) => line.startsWith("+"));
    return this.#known?.test(diff) || added.some((line) => this.hide(line) !== line);
  }
}

/** The `user:password` of each address in a value. */
export function credentialsIn(value: string): string[] {
  return [...value.matchAll(/:\/\/([^/\s]+)@/g)].flatMap((match) => match[1] ?? []);
}

/** Every spelling in which programs write these secrets down, longest first. */
export function secretSpellings(secrets: string[]): string[] {
  const spellings = secrets
    .flatMap(secretParts)
    .flatMap((part) => [part, percentDecode(part)])
    .filter((part) => part.length >= SHORTEST_SECRET)
    .flatMap((part) => [part, encodeURIComponent(part), JSON.stringify(part).slice(1, -1), ...base64Cores(part)]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

/** Of an address with credentials only they are secret: tools print and store the rest, and need it kept. */
function secretParts(value: string): string[] {
  const credentials = credentialsIn(value);
  if (credentials.length === 0) return value.split(/\r?\n/).filter((line) => !line.startsWith("-----"));
  return credentials.flatMap((pair) => [`${pair}@`, pair, pair.slice(pair.indexOf(":") + 1)]);
}

/** The characters that `text` alone decides in the base64 of anything that holds it, at each of three alignments. */
function base64Cores(text: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + text);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}
