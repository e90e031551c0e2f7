import { StringDecoder } from "node:string_decoder";

/** Keeps the start and the end of a stream of bytes, `limit` of them in all. */
export class BoundedOutput {
  private readonly start: Buffer[] = [];
  private readonly end: Buffer[] = [];
  private startBytes = 0;
  private endBytes = 0;
  private total = 0;

  constructor(private readonly limit: number) {}

  add(chunk: Buffer): void {
    this.total += chunk.length;
    const forStart = chunk.subarray(0, Math.floor(this.limit / 2) - this.startBytes);
    if (forStart.length > 0) this.start.push(forStart);
    this.startBytes += forStart.length;
    this.end.push(chunk.subarray(forStart.length));
    this.endBytes += chunk.length - forStart.length;
    while (this.end[0] && this.endBytes - this.end[0].length >= this.limit - this.startBytes) {
      this.endBytes -= this.end[0].length;
      this.end.shift();
    }
  }

  text(): string {
    if (this.total <= this.limit) return Buffer.concat([...this.start, ...this.end]).toString();
    // Neither cut may leave half a character.
    const start = new StringDecoder().write(Buffer.concat(this.start));
    const end = Buffer.concat(this.end).subarray(this.endBytes - (this.limit - this.startBytes));
    const note = `[… ${this.total - this.limit} bytes cut …]`;
    return `${start}\n${note}\n${end.toString().replace(/^\uFFFD{1,3}/, "")}`;
  }
}

const COLOUR = new RegExp(`${String.fromCharCode(0x1b)}\\[[\\d;:]*m`, "g");

/** Colour is taken out afterwards, since a variable that turned it off would change what some tests do. */
export function withoutColour(output: string): string {
  return output.replace(COLOUR, "");
}
