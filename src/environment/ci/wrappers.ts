import type { Word } from "../../ecosystems/ci-job.js";
import type { ScriptCommand } from "./script.js";

/** A program that only starts another. Set-up has already done its work, or the tests can do without it. */
interface Wrapper {
  /** Its own first words. */
  start: string[];
  /** Those of its options that take the next word as their value. */
  valued?: RegExp;
  /** What takes its place. */
  becomes?: string[];
}

export const UV_VALUED =
  /^(-[pw]|--(python|with|with-requirements|with-editable|extra|group|only-group|no-group|package|directory|project|from|spec|resolution|env-file|index))$/;
const COVERAGE_VALUED = /^--(source|omit|include|rcfile|data-file|context|concurrency)$/;
const NYC_VALUED = /^(-[rxno]|--(reporter|exclude|include|require|lines|branches|functions|statements|reports?-dir))$/;

const WRAPPERS: Wrapper[] = [
  ...["sudo", "time", "env", "exec", "nohup", "cross-env"].map((name) => ({ start: [name] })),
  { start: ["xargs"], valued: /^-[nPLId]$/ },
  { start: ["xvfb-run"], valued: /^-[sne]$/ },
  ...[["uv", "run"], ["uvx"], ["uv", "tool", "run"], ["pipx", "run"]].map((start) => ({ start, valued: UV_VALUED })),
  ...["poetry", "pdm", "pipenv", "rye"].map((name) => ({ start: [name, "run"] })),
  { start: ["coverage", "run"], valued: COVERAGE_VALUED, becomes: ["python"] },
  ...["nyc", "c8"].map((name) => ({ start: [name], valued: NYC_VALUED })),
  ...["npx", "bunx"].map((name) => ({ start: [name], valued: /^(-p|--package)$/ })),
  ...["npm", "pnpm", "yarn"].map((name) => ({ start: [name, "exec"] })),
  { start: ["richgo"], becomes: ["go"] },
];
/** Modules that are better known as programs. */
const MODULES =
  /^(pip|tox|nox|hatch|uv|poetry|pdm|coverage|pipx|build|twine|flake8|mypy|ruff|black|isort|pyright|pylint)$/;
/** Options that measure coverage, watch, colour, or pick a part of the tests for one machine or one change. */
const INSTRUMENTS = [
  {
    program: /(^| )pytest\b/,
    flag: /^--(cov|no-cov|color=|cov-\w+|basetemp=|junit-?xml=|splits=|group=)/,
    valued: /^--(cov-(report|config|fail-under)|junit-?xml|splits|group|basetemp)$/,
  },
  {
    program: /(^| )(vitest|jest)\b/,
    flag: /^--(coverage|changed|shard|reporters?=github-actions)/,
    valued: /^--(changed(Since)?|shard)$/,
  },
];

/** The command that a line is really about, without the programs around it. */
export function unwrapped<Command extends Pick<ScriptCommand, "words" | "env">>(command: Command): Command {
  const values = command.words.map(({ value }) => value ?? "$");
  const [first = "", second, third = ""] = values;
  const plain = (list: string[]): Word[] => list.map((value) => ({ value, text: value }));
  const replace = (count: number, by: string[]): Command =>
    unwrapped({ ...command, words: [...plain(by), ...command.words.slice(count)] });

  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(first) ?? [];
  if (name)
    return unwrapped({ ...command, words: command.words.slice(1), env: { ...command.env, [name]: value ?? "" } });
  // The project's virtual environment, whichever its folder, is the one on the PATH.
  const program = first
    .replace(/^(.*\/)?(\.?venv|env|node_modules)\/\.?bin\//, "")
    .replace(/^(python|pip)[\d.]+$/, "$1");
  if (program !== first) return replace(1, [program]);
  if (first === "python" && /^-I?m$/.test(second ?? "") && MODULES.test(third)) return replace(3, [third]);

  const wrapper = WRAPPERS.find(({ start }) => start.every((word, index) => values[index] === word));
  if (!wrapper) return { ...command, words: withoutInstruments(command.words) };
  let at = wrapper.start.length;
  while (values[at]?.startsWith("-") && values[at] !== "-m" && first !== "richgo")
    at += wrapper.valued?.test(values[at] ?? "") ? 2 : 1;
  if (at >= values.length) return command;
  const needsPython = !wrapper.becomes && wrapper.valued === UV_VALUED && /^-m$|\.py$/.test(values[at] ?? "");
  return replace(at, needsPython ? ["python"] : (wrapper.becomes ?? []));
}

function withoutInstruments(words: Word[]): Word[] {
  const values = words.map(({ value }) => value ?? "$");
  // Django's tests under xmlrunner are the same tests, but their results bypass the probe.
  const xml = values.findIndex((value) => /^(--testrunner=)?xmlrunner\.extra\./.test(value));
  if (xml >= 0) return words.filter((_, index) => index !== xml && values[index] !== "--testrunner");
  const rule = INSTRUMENTS.find(({ program }) => program.test(values.slice(0, 3).join(" ")));
  if (!rule || values.includes("install")) return words;
  return words.filter((_, index) => {
    const [before = "", own = ""] = [values[index - 1], values[index]];
    const isValue = !own.startsWith("-") && (rule.valued.test(before) || before === "--cov");
    return !isValue && !rule.flag.test(own) && !rule.valued.test(own);
  });
}
