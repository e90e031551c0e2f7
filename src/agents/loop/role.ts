import type { AnyTool, Signature } from "../tools/tool.js";

export interface Role<Submission> {
  /** Names its line in the cost comment, and its prompt: the `system` section of prompts/NAME.md. */
  name: string;
  /** Its prompt, when that is not the file of its name. */
  system?: string;
  tools: AnyTool[];
  submit: Signature<Submission>;
  /** A shell command that the submission brings, which must pass first. It saves the reply that would only submit. */
  commandIn?(submission: Submission): string | undefined;
  /** The run can do without it, so a provider's failure stops only this conversation. */
  optional?: boolean;
}
