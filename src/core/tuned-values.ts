/** Settings by dotted key: `{ "agents.fixer.steps": 45 }`. */
export type TunedValues = Readonly<Record<string, string | number | null>>;

/** One state of a repository's tuned values. Versions are only ever added, so going back makes a new one. */
export interface TunedVersion {
  /** From 1. */
  version: number;
  at: number;
  /** Adopted after paid trials. */
  trialled: TunedValues;
  /** Each agent's model as maintainers had written it then; null where they had written none. */
  writtenModels: Record<string, string | null>;
  /** Set from past runs. They sit over the trialled values, and never rise past what lies under them. */
  limits: TunedValues;
  /** Runs from before this moment were made with other values or led to a change that was undone, so set no limit. */
  evidenceFrom: number;
  /** The version that a revert goes back to; 0 for no tuned values. */
  previous: number;
  /** A sentence of Markdown. */
  because: string;
}
