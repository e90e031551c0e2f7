import { z } from "zod";
import { isMendable } from "../../core/errors.js";
import { clip, count } from "../../core/text.js";
import type { ModelContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import type { ToolResult } from "../loop/tool-result.js";
import { type ImageFile, imageIn } from "./image-file.js";
import type { Tool } from "./tool.js";

const page = z.int().min(1).optional();
const schema = z.object({ path: z.string().min(1), first_page: page, last_page: page });
type Request = z.infer<typeof schema>;

const LARGEST_FILE = 20_000_000;
const LARGEST_IMAGE = 3_000_000;
const LONGEST_SIDE = 8000;
const MOST_PAGES = 10;
const MOST_CHARACTERS = 16_000;

export const view: Tool<Request> = {
  name: "view",
  description: prompt("view", "view"),
  schema,
  readOnly: true,
  async run(request, sandbox, context) {
    try {
      const bytes = await sandbox.readFile(request.path, LARGEST_FILE);
      if (!bytes) return notShown(`There is no file at ${request.path}.`);
      return await show(Buffer.from(bytes), request, context);
    } catch (error) {
      if (isMendable(error)) return notShown(error.message);
      throw error;
    }
  },
};

function notShown(reason: string): ToolResult {
  return { text: `Not shown. ${reason}` };
}

async function show(file: Buffer, request: Request, context: ModelContext): Promise<ToolResult> {
  const { path } = request;
  const image = imageIn(file);
  if (image) return showImage(file, image, path);
  const start = file.toString("latin1", 0, 1024);
  if (start.includes("%PDF-")) return showPdf(file, request, context);
  if (start.startsWith("version https://git-lfs"))
    return notShown(`${path} is a Git LFS pointer, without its content.`);
  if (file.includes("<svg")) return { text: clip(file.toString(), MOST_CHARACTERS) };
  return notShown(`${path} is not a PNG, JPEG, GIF, WebP, SVG or PDF file. Read text with bash.`);
}

function showImage(file: Buffer, image: ImageFile, path: string): ToolResult {
  if (image.kind === "damaged") return notShown(`${path} is a damaged image.`);
  const { mediaType, width, height } = image;
  const text = `${path} is ${width} x ${height} pixels, in ${count(file.length, "byte")}.`;
  if (file.length > LARGEST_IMAGE || Math.max(width, height) > LONGEST_SIDE)
    return notShown(`${text} The limits are ${LONGEST_SIDE} pixels a side and ${count(LARGEST_IMAGE, "byte")}.`);
  return { text, images: [{ mediaType, base64: file.toString("base64") }] };
}

async function showPdf(file: Buffer, request: Request, { documents, signal }: ModelContext): Promise<ToolResult> {
  const { path, first_page: first = 1, last_page = Number.POSITIVE_INFINITY } = request;
  if (last_page < first) return notShown("`last_page` comes before `first_page`.");
  const pdf = await documents.readPdf(file, { first, last: Math.min(last_page, first + MOST_PAGES - 1) }, signal);
  if (pdf.kind === "unread") return notShown(`${path} cannot be read as a PDF. ${pdf.reason}`);
  if (first > pdf.pageCount) return notShown(`${path} has only ${count(pdf.pageCount, "page")}.`);

  // Whole pages, as many as fit, so that the model can ask for the rest by number.
  let text = "";
  for (const [index, content] of pdf.pages.entries()) {
    const heading = `[page ${first + index} of ${pdf.pageCount}]`;
    const next = `${heading}\n${clip(content.trim(), MOST_CHARACTERS) || "[no text; it may be a picture]"}\n\n`;
    if (text && text.length + next.length > MOST_CHARACTERS) break;
    text += next;
  }
  return { text: text.trimEnd() };
}
