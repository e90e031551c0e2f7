import type { AnyTool, Signature } from "../tools/tool.js";

export interface Role<Submission> {
  /** Names its line in the cost comment, and its prompt: the `system` section of prompts/NAME.md. */
  name: string;
  /** Its prompt, when that is not the file of its name. */
  system?: string;
  tools: AnyTool[];
  submit: Signature<Submission>;
  /** The run can do without it, so a provider's failure stops only this conversation. */
  optional?: boolean;
}
