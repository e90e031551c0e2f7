import { stripVTControlCharacters } from "node:util";
import type { JournalEvent } from "../../core/journal/events.js";
import { parseJson } from "../../core/json.js";
import { clip, count, dollars, duration } from "../../core/text.js";
import { figure } from "./figures.js";

const LONGEST_TEXT = 12_000;
const LONGEST_VALUE = 2000;
const LARGEST_IMAGE = 2_000_000;
const OPEN_LINES = 20;

interface Block {
  label: string;
  text: string;
  isProse: boolean;
  folded: boolean;
}

/** One event, as a step of a conversation. */
export interface Entry {
  path: string;
  kind: string;
  who: string;
  facts: string[];
  blocks: Block[];
  images?: string[];
}

const NAMES: Record<string, string> = {
  start: "Start",
  prompt: "Prompt",
  tool: "Result",
  fault: "Failed call",
  capture: "Patch",
  verdict: "Verdict",
  end: "End",
};

export const readable = (text: string): string => stripVTControlCharacters(clip(text, LONGEST_TEXT));

function block(label: string, text: string, more: Partial<Block> = {}): Block {
  return { label, text: readable(text).trimEnd(), isProse: false, folded: false, ...more };
}

function asJson(data: unknown): string {
  const shortened = (_: string, value: unknown): unknown =>
    typeof value === "string" ? clip(value, LONGEST_VALUE) : value;
  return JSON.stringify(data ?? null, shortened, 2);
}

/** Each argument on its own, so that a script reads as a script and not as a JSON string. */
function callBlocks({ name, arguments: written }: { name: string; arguments: string }): Block[] {
  const input = parseJson(written);
  const fields = input && typeof input === "object" ? Object.entries(input).slice(0, 20) : [];
  if (fields.length === 0) return [block(name, written)];
  return fields.map(([key, value]) => block(`${name} · ${key}`, typeof value === "string" ? value : asJson(value)));
}

function contentOf({ kind, data }: JournalEvent): Partial<Entry> & Pick<Entry, "blocks"> {
  if (kind === "model") {
    const { agent, model, usd, usage, message } = data;
    const tokens = usage ? [`${figure(usage.inputTokens)} tokens in, ${figure(usage.outputTokens)} out`] : [];
    const said = message.text ? [block("", message.text, { isProse: true })] : [];
    return {
      who: agent,
      facts: [model, ...tokens, usd === null ? "price unknown" : dollars(usd)],
      blocks: [...said, ...message.calls.flatMap(callBlocks)],
    };
  }
  if (kind === "prompt") {
    const folded = { folded: true };
    return { blocks: [block("Instructions", data.system, folded), block("Task", data.task, folded)] };
  }
  if (kind === "tool" || kind === "remarks") {
    const said = { text: data.text, images: (kind === "tool" && data.images) || [] };
    const lines = said.text.trimEnd().split("\n").length;
    const folded = lines > OPEN_LINES;
    const images = said.images
      .filter(
        ({ mediaType, base64 }) => /^image\/(png|jpeg|gif|webp)$/.test(mediaType) && base64.length < LARGEST_IMAGE,
      )
      .map(({ mediaType, base64 }) => `data:${mediaType};base64,${base64}`);
    const unseen = said.images.length - images.length;
    return {
      facts: unseen > 0 ? [`${count(unseen, "image")} not shown`] : [],
      blocks: [block(folded ? count(lines, "line") : "", said.text, { folded })],
      images,
    };
  }
  if (kind === "verdict") {
    const findings = data.findings.map(({ text }) => block("", text, { isProse: true }));
    return { facts: [data.result], blocks: findings };
  }
  const patch = kind === "capture" && data.kind === "captured" && data.patch;
  if (patch) return { blocks: [block("Diff", Buffer.from(patch, "base64").toString(), { folded: true })] };
  return { blocks: [block("Data", asJson(data), { folded: kind !== "fault" })] };
}

export function entryOf(event: JournalEvent): Entry {
  const { path, kind, ms } = event;
  const { facts = [], ...content } = contentOf(event);
  return { path, kind, who: NAMES[kind] ?? kind, ...content, facts: ms >= 50 ? [...facts, duration(ms)] : facts };
}
