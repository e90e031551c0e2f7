export interface ToolCall {
  id: string;
  name: string;
  /** JSON as the model wrote it, which may not parse. */
  arguments: string;
}

export interface Image {
  mediaType: string;
  base64: string;
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** The provider's own form of the message, as plain JSON. It must be sent back unchanged: it holds signed reasoning. */
  native?: unknown;
  /** It was cut off or malformed, so none of its calls ran, and nothing half written may be sent back. */
  unfinished?: boolean;
  /** The history before it has been shortened since, so a signature over that history no longer holds. */
  afterShortening?: boolean;
}

export type Message =
  | { role: "system"; text: string }
  /** A notice is the loop's own remark on the last step, and no person's. */
  | { role: "user"; text: string; images?: Image[]; isNotice?: boolean }
  | AssistantMessage
  | { role: "tool"; callId: string; text: string };

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  /** The call's place in the journal, by which a recording finds its reply. */
  path: string;
  model: string;
  messages: Message[];
  tools: ToolSpec[];
  maxOutputTokens: number;
  temperature?: number;
  reasoningEffort?: string;
}

/** The cached, cache-write and reasoning counts are parts of the two totals. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
  /** What the provider itself says that it charged. */
  usd?: number;
}

export interface ModelReply {
  kind: "reply";
  message: AssistantMessage;
  /** Null when the provider reported none. */
  usage: Usage | null;
  /** The output allowance ran out, so the message's calls must not run. */
  cutOff: boolean;
  /** What the provider said, when it could not read the model's tool call and so gave none. */
  malformed?: string;
  /** Something the operator should know, such as history that the server dropped. */
  warning?: string;
}

export interface ModelFailure {
  kind: "failure";
  /**
   * `overflow`: send a shorter history. `transient`: send it again later. `blocked`: send it again once somebody has
   * mended a key, a quota or a setting. `final`: never send it again.
   */
  cause: "overflow" | "transient" | "blocked" | "final";
  /** What is blocked is this repository's own choice of model or setting, so other repositories can go on. */
  ofRepository?: true;
  /** The cause and the next step, free of keys. */
  message: string;
  /** The provider may have generated, and so charged for, a reply. */
  maybeBilled: boolean;
  retryAfterSeconds?: number;
}

export interface Model {
  /** One request, never retried. An abort resolves to a final failure, so that the call can still be settled. */
  complete(request: ModelRequest, signal: AbortSignal): Promise<ModelReply | ModelFailure>;
  /** US dollars for that usage, or null when the model's price is unknown. */
  price(model: string, usage: Usage): number | null;
  /** The most that a call of this size can cost, whatever is or is not cached; null when the price is unknown. */
  worstPrice(model: string, inputTokens: number, outputTokens: number): number | null;
  /** Whether the model is not in the price table, so that its provider's dearest rate stands for its price. */
  priceIsEstimate?(model: string): boolean;
  /** What is known of the model. A null window is learned from the provider's refusals. */
  abilities(model: string): { contextTokens: number | null; seesImages: boolean };
}
