/** Bytes as UTF-8 text. A file that is absent reads as empty. */
export function textOf(bytes: Uint8Array | null): string {
  return new TextDecoder().decode(bytes ?? undefined);
}

/** Keeps the start and the end of a long text, since the cause of a failure is usually at one of them. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const noteOn = (cut: number): string => `\n[… ${count(cut, "character")} cut …]\n`;
  const half = Math.max(0, Math.floor((limit - noteOn(text.length).length) / 2));
  const kept = `${text.slice(0, half)}${noteOn(text.length - 2 * half)}${text.slice(text.length - half)}`;
  return kept.replace(/\p{Surrogate}/gu, "");
}

export function oneLine(text: string, limit: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1).replace(/\p{Surrogate}/gu, "")}…`;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The first few of a list, and how many more there are. */
export function some(items: string[], limit: number): string {
  const rest = items.length - limit;
  return `${items.slice(0, limit).join(", ")}${rest > 0 ? ` and ${rest.toLocaleString("en-US")} more` : ""}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Cents, or two significant digits for less than ten cents, so that a small cost never reads as nothing. */
export function dollars(usd: number): string {
  const digits = usd > 0 && usd < 0.1 ? Math.min(8, 1 - Math.floor(Math.log10(usd))) : 2;
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: digits })}`;
}
