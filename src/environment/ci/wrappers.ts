import type { Wrapper } from "../../ecosystems/ci-rules.js";
import { CI_RULES } from "../../ecosystems/ecosystems.js";
import type { ScriptCommand } from "./script.js";

const WRAPPERS: Wrapper[] = [
  ...["sudo", "time", "env", "exec", "nohup"].map((name) => ({ start: [name] })),
  { start: ["xargs"], valued: /^-[nPLId]$/ },
  { start: ["xvfb-run"], valued: /^-[sne]$/ },
  ...CI_RULES.flatMap(({ wrappers = [] }) => wrappers),
];

/** The command that a line is really about, without the programs around it. */
export function unwrapped<Command extends Pick<ScriptCommand, "words" | "env">>(command: Command): Command {
  const { words, env } = command;
  const values = words.map(({ value }) => value ?? "$");
  const replace = (count: number, by: string[]): Command =>
    unwrapped({ ...command, words: [...by.map((value) => ({ value, text: value })), ...words.slice(count)] });

  const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(values[0] ?? "") ?? [];
  if (name) return unwrapped({ ...command, words: words.slice(1), env: { ...env, [name]: value } });
  const [alias] = CI_RULES.flatMap((rules) => rules.aliasIn?.(values) ?? []);
  if (alias) return replace(alias.length, [alias.program]);

  const wrapper = WRAPPERS.find(({ start }) => start.every((word, index) => values[index] === word));
  if (!wrapper) {
    const isInstrument = (index: number): boolean => CI_RULES.some((rules) => rules.isInstrument?.(values, index));
    return { ...command, words: words.filter((_, index) => !isInstrument(index)) };
  }
  let at = wrapper.start.length;
  // `-m` names a module to run, and so is no option of the wrapper's.
  while (values[at]?.startsWith("-") && values[at] !== "-m") at += wrapper.valued?.test(values[at] ?? "") ? 2 : 1;
  const next = values[at];
  return next === undefined ? command : replace(at, wrapper.becomes?.(next) ?? []);
}
