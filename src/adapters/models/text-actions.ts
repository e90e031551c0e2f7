import { readFileSync } from "node:fs";
import Handlebars from "handlebars";
import type { Message, ModelRequest, ToolSpec } from "../../core/ports/model.js";
import { parseActions } from "./action-blocks.js";
import type { Json } from "./json.js";
import { nativeForm, newCallId, type Protocol } from "./protocol.js";

/** Tool calls as fenced blocks in plain chat. The caller still sees tools, calls and results. */
export function textProtocol(chat: Protocol): Protocol {
  const source = readFileSync(new URL("../../../prompts/text-actions.md", import.meta.url), "utf8");
  const template = Handlebars.compile(source, { strict: true, noEscape: true });
  return {
    send: (request, refused, signal) =>
      chat.send({ ...request, tools: [], messages: plainHistory(request, template) }, refused, signal),
    read(events, request) {
      const reply = chat.read(events, request);
      if (reply.kind === "failure" || reply.malformed || reply.message.calls.length > 0) return reply;
      const calls = parseActions(reply.message.text, request.tools).map((action) => ({
        id: newCallId(),
        ...action,
      }));
      return { ...reply, message: { ...reply.message, calls } };
    },
  };
}

function instructions(template: HandlebarsTemplateDelegate, tools: ToolSpec[]): string {
  return template({
    tools: tools.map((tool) => ({ ...tool, schema: JSON.stringify(tool.parameters) })),
    offersBash: tools.some((tool) => tool.name === "bash"),
    offersEdit: tools.some((tool) => tool.name === "edit"),
  });
}

/** Many chat templates allow one system message, and then only alternating turns. */
function plainHistory({ messages, tools }: ModelRequest, template: HandlebarsTemplateDelegate): Message[] {
  const system = messages.flatMap((message) => (message.role === "system" ? message.text : []));
  if (tools.length > 0) system.push(instructions(template, tools));
  const history: Message[] = system.length > 0 ? [{ role: "system", text: system.join("\n\n") }] : [];
  for (const message of messages.flatMap((original) => plainMessage(original, tools))) {
    const last = history.at(-1);
    if (last?.role === "user" && message.role === "user") {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      history.splice(-1, 1, { role: "user", text: `${last.text}\n\n${message.text}`, images });
    } else history.push(message);
  }
  return history;
}

function plainMessage(message: Message, tools: ToolSpec[]): Message[] {
  if (message.role === "system") return [];
  if (message.role === "user") return [message];
  if (message.role === "tool") return [{ role: "user", text: `<result>\n${message.text}\n</result>` }];
  if (message.calls.length === 0 || parseActions(message.text, tools).length > 0) return [{ ...message, calls: [] }];
  // These calls were made under another protocol, so the text does not show them yet.
  const blocks = message.calls.map((call) => `\`\`\`${call.name}\n${call.arguments}\n\`\`\``);
  const { reasoning_content } = nativeForm<Json>(message, "chat") ?? {};
  const text = [message.text, ...blocks].join("\n\n").trim();
  return [{ role: "assistant", text, calls: [], native: { chat: { reasoning_content } } }];
}
