/** Makes any text one literal word of a shell command. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Runs each command even when an earlier one fails, so that every test is seen by name. */
export function everyOne(commands: string[]): string {
  if (commands.length === 1) return commands.join("");
  return `failed=0; ${commands.map((command) => `${command} || failed=1`).join("; ")}; [ $failed = 0 ]`;
}
