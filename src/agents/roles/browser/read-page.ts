import { z } from "zod";
import { count, oneLine } from "../../../core/text.js";
import { prompt } from "../../loop/prompts.js";
import type { HostTool } from "../../tools/tool.js";

const PART_CHARACTERS = 12_000;

export function readPage(domains: string[]): HostTool<{ url: string; part?: number }> {
  return {
    name: "read_page",
    description: prompt("browser", "read_page", { domains: domains.join(", ") }),
    schema: z.object({ url: z.string().min(1), part: z.int().min(1).optional() }),
    async call({ url, part = 1 }, { context, path }) {
      const { journal, documents, signal } = context;
      const request = { path: `${path}/page`, url, domains };
      const page = await journal.step("web-page", request.path, () => documents.readPage(request, signal));
      return journal.step("tool", path, async () => {
        if (page.kind === "unread") return { text: `Not read. ${oneLine(page.reason, 500)}` };
        const parts = Math.ceil(page.text.length / PART_CHARACTERS) || 1;
        if (part > parts) return { text: `Not read. The page has only ${count(parts, "part")}.` };
        const text = page.text
          .slice((part - 1) * PART_CHARACTERS, part * PART_CHARACTERS)
          .replace(/\p{Surrogate}/gu, "")
          // The page cannot close the tag that marks it as untrusted.
          .replace(/<(?=\s*(\/\s*)?outside-page)/gi, "&lt;");
        return { text: prompt("browser", "page", { url: page.url, part, parts, text }) };
      });
    },
  };
}
