import { z } from "zod";
import { prompt } from "../../loop/prompts.js";
import type { Tool } from "../../tools/tool.js";
import { drive } from "./driver.js";

const NEEDS = {
  target: ["click", "hover", "type", "select"],
  value: ["open", "type", "select", "press", "evaluate", "resize"],
};

const schema = z
  .object({
    action: z.enum(["open", "click", "hover", "type", "select", "press", "evaluate", "resize", "back", "look"]),
    target: z.string().optional(),
    value: z.string().optional(),
    screenshot: z.boolean().optional(),
  })
  .refine(({ action, target }) => target || !NEEDS.target.includes(action), "This action needs a `target`.")
  .refine(({ action, value }) => value !== undefined || !NEEDS.value.includes(action), "This action needs a `value`.");

/** A resumed run repeats these calls, as it does commands, and so gets its page back. */
export const browse: Tool<z.infer<typeof schema>> = {
  name: "browse",
  description: prompt("browser", "browse"),
  schema,
  async run(request, sandbox) {
    const { text, images, timedOut } = await drive(sandbox, request);
    return { text, images, timedOut };
  },
};
