/** A stretch of a command's text. */
export interface Span {
  start: number;
  end: number;
}

export interface ShellWord extends Span {
  /** Without its quotes, and with globs as written. Null when it holds a variable or another command's output. */
  value: string | null;
}

/** A simple command. Its span takes in the variables that it sets, and leaves out its redirections. */
export interface ShellStep extends Span {
  /** The program and its arguments. */
  words: ShellWord[];
  /** The subshells around it, outermost first, each by where it starts. A `cd` lasts to the end of its subshell. */
  subshells: number[];
  /** True in a loop or a function, where it may run any number of times. */
  repeats: boolean;
}
