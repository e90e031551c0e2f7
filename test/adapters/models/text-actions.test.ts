import { expect, test } from "vitest";
import { parseActions } from "../../../src/adapters/models/action-blocks.js";
import { connect, TASK, TOOLS } from "./rig.js";

const block = (label: string, body: string) => `\`\`\`${label}\n${body}\n\`\`\``;
const callsIn = (text: string) => parseActions(text, TOOLS).map((call) => [call.name, JSON.parse(call.arguments)]);
const README = `Run:\n${block("", "npm test")}\n`;
const HEREDOC = `cat > README.md <<'EOF'\n${README}EOF`;

test("a model without tool calls is taught the tools, and sees only alternating turns", async () => {
  const text = `${block("bash", "ls")}\n${block("bash", "pwd")}`;
  const { second } = await (await connect({ text }, { LLM_API: "text" })).twoTurns();
  expect(second.body).not.toHaveProperty("tools");
  expect(second.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
  expect(second.messages[0]?.text).toContain("Does <edit>.");
  expect(second.messages[2]?.text).toBe(text);
  expect(callsIn(second.messages[0]?.text ?? "").map(([name]) => name)).toEqual(["bash", "edit"]);
});

test("a request without tools is plain chat", async () => {
  const { reply, requests } = await connect({ text: block("bash", "ls") }, { LLM_API: "text" });
  expect((await reply({ tools: [] })).message.calls).toEqual([]);
  expect(requests[0]?.messages).toEqual(TASK);
});

test.each([
  ["a command after prose", `Let me look.\n${block("bash", "{ ls; }")}`, "bash", { command: "{ ls; }" }],
  ["Windows line ends", "```bash\r\nls\r\npwd\r\n```\r\n", "bash", { command: "ls\npwd" }],
  ["a block in a list", "1. Look:\n   ```bash\n   ls\n   ```", "bash", { command: "ls" }],
  ["fences in a here-document", block("bash", HEREDOC), "bash", { command: HEREDOC }],
  ["JSON arguments", block("bash", '{"command": "ls"}'), "bash", { command: "ls" }],
  ["a call as JSON", block("json", '{"name": "bash", "arguments": {"command": "ls"}}'), "bash", { command: "ls" }],
  [
    "a command with a time-out",
    block("bash", "<command>make</command>\n<timeout_seconds>90</timeout_seconds>"),
    "bash",
    { command: "make", timeout_seconds: 90 },
  ],
  [
    "an edit with markup and backslashes",
    block("edit", '<path>\na.html\n</path>\n<search>\n  <path>"\\n"</path>\n</search>\n<replace>\n</replace>'),
    "edit",
    { path: "a.html", search: '  <path>"\\n"</path>\n', replace: "" },
  ],
  [
    "a new file that holds fences",
    block("edit", `<path>README.md</path>\n<search></search>\n<replace>\n${README}</replace>`),
    "edit",
    { path: "README.md", search: "", replace: README },
  ],
  [
    "a report whose title looks like a number",
    block("submit_report", '<title>404</title>\n<locations>["a.js"]</locations>'),
    "submit_report",
    { title: "404", locations: ["a.js"] },
  ],
])("%s is read", (_what, text, name, values) => {
  expect(callsIn(text)).toEqual([[name, values]]);
});

test.each([
  ["an example in another language", block("python", "print(1)")],
  ["a block that is quoted in another", `\`\`\`\`markdown\n${block("bash", "ls")}\n\`\`\`\``],
  ["a block that is only thought of", `<think>\n${block("bash", "ls")}\n</think>\nHmm.`],
  ["a block that is never closed", "```bash\nrm -r build"],
])("%s is not run", (_what, text) => {
  expect(callsIn(text)).toEqual([]);
});

test.each(["just some words", "<path>a</path><search>1</search><search>2</search>"])(
  "the edit %j goes back to the model as malformed",
  (body) => {
    expect(parseActions(block("edit", body), TOOLS)).toEqual([{ name: "edit", arguments: body }]);
  },
);
