export interface SyntaxFault {
  line: number;
  text: string;
}

/** Syntax trees, by the language that a path's ending names. */
export interface Syntax {
  /** A syntax error that `after` has and `before` had not; null when there is none, or no grammar for the file. */
  newFault(path: string, before: Uint8Array | null, after: Uint8Array): Promise<SyntaxFault | null>;
}
