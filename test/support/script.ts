import type { FakeReply, SeenRequest } from "./provider.js";

type Replies = FakeReply[] | ((request: SeenRequest) => FakeReply[] | Promise<FakeReply[]>);

/** A role's replies, by the name of its `submit_*` tool: `report`, `patch`, `intentions`, `setup`. */
export type Script = Record<string, Replies>;

export const call = (name: string, input: object | string): FakeReply => ({ calls: [{ name, arguments: input }] });
export const bash = (command: string, timeout_seconds?: number) => call("bash", { command, timeout_seconds });
export const edit = (path: string, search: string, replace: string) => call("edit", { path, search, replace });
export const create = (path: string, content: string) => edit(path, "", content);
export const submitPatch = (summary = "Start the sum at zero.", more = {}) =>
  call("submit_patch", { summary, ...more });

export function submitReport(more: object) {
  return call("submit_report", {
    status: "reproduced",
    title: "An empty cart has no total",
    summary: "`total([])` throws, and should be 0.",
    root_cause: "`reduce` has no initial value.",
    locations: ["src/cart.js"],
    ...more,
  });
}

export function roleOf({ tools }: SeenRequest) {
  return tools.find((name) => name.startsWith("submit_"))?.replace("submit_", "") ?? "";
}

/** All that a request says, as one text. */
export const textOf = ({ messages }: SeenRequest) => messages.map(({ text }) => text).join("\n");

/** A model that gives each conversation its role's replies in order, and then the last one for ever. */
export function scripted(script: Script) {
  return async (request: SeenRequest): Promise<FakeReply> => {
    const entry = script[roleOf(request)];
    if (!entry) throw new Error(`there is no script for submit_${roleOf(request)}`);
    const replies = typeof entry === "function" ? await entry(request) : entry;
    const turn = request.messages.filter(({ role }) => role === "assistant").length;
    return replies[Math.min(turn, replies.length - 1)] as FakeReply;
  };
}
